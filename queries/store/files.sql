-- Which files was a source read from, and what did they hold then?
-- Parameters: source (id).
-- Columns: path, location, size, mtime_ns, sha256.
SELECT path, location, size, mtime_ns, sha256
FROM file
WHERE source_id = :source AND location IS NOT NULL
ORDER BY id
