-- Which file of this source was read first, but for what all GCC ports share?
-- Parameters: source (its id).
-- Columns: path.
SELECT path FROM file WHERE source_id = :source AND path NOT LIKE '%common.md' ORDER BY id LIMIT 1
