-- Which instructions does a source have, the generic opcodes included?
-- Parameters: source (id).
-- Columns: name, id.
SELECT name, id FROM instruction WHERE source_id = :source
