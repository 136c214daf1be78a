-- Which files was a source read from?
-- Parameters: source (id).
-- Columns: path.
SELECT path FROM file WHERE source_id = :source ORDER BY id
