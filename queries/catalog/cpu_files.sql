-- Which files declare the CPUs of each source? The main file is always included, since an edit
-- could add the source's first CPU to it.
-- Parameters: none.
-- Columns: source_id, location, stamp.
SELECT source_id, location, stamp
FROM file
WHERE id IN (SELECT file_id FROM cpu) AND location IS NOT NULL
UNION
SELECT f.source_id, f.location, f.stamp
FROM source AS s
CROSS JOIN file AS f ON f.source_id = s.id AND f.location = s.origin
