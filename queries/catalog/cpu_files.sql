-- Which files declare the CPUs of each source? A main file counts, since it can gain the first.
-- Parameters: none.
-- Columns: source_id, location, stamp.
SELECT source_id, location, stamp
FROM file
WHERE id IN (SELECT file_id FROM cpu) AND location IS NOT NULL
UNION
SELECT f.source_id, f.location, f.stamp
FROM source AS s
CROSS JOIN file AS f ON f.source_id = s.id AND f.location = s.origin
