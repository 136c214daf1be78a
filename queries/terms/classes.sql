-- Which classes does a source have, and in which file?
-- Parameters: source (id).
-- Columns: id, name, kind, file_id.
SELECT id, name, kind, file_id FROM class WHERE source_id = :source ORDER BY id
