-- Which files was a source read from, and what were their sizes and hashes then?
-- Parameters: source (id).
-- Columns: path, location, size, sha256, stamp.
SELECT path, location, size, sha256, stamp
FROM file
WHERE source_id = :source AND location IS NOT NULL
ORDER BY id
