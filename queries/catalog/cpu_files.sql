-- Which files declare the CPUs of each source? A main file counts, since it can gain the first.
-- Parameters: none.
-- Columns: source_id, location, stamp.
SELECT f.source_id, f.location, f.stamp
FROM file AS f
JOIN source AS s ON s.id = f.source_id
WHERE f.location = s.origin OR (f.location IS NOT NULL AND f.id IN (SELECT file_id FROM cpu))
