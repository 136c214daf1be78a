-- Which files was a source read from, in reading order? The main file comes first, after any files
-- that all GCC ports share.
-- Parameters: source (id).
-- Columns: path.
SELECT path FROM file WHERE source_id = :source ORDER BY id
