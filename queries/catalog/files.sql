-- Which files does a source name?
-- Parameters: source (id).
-- Columns: path.
SELECT path FROM file WHERE source_id = :source ORDER BY id
