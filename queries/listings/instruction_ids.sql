-- Which instructions does a source have?
-- Parameters: source (id).
-- Columns: id.
SELECT id FROM instruction WHERE source_id = :source ORDER BY id
