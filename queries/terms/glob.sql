-- Which classes and instructions of a source match a glob?
-- Parameters: source (id), glob.
-- Columns: id, name, kind.
SELECT id, name, kind FROM class WHERE source_id = :source AND name GLOB :glob
UNION ALL
SELECT id, name, 'instruction' FROM instruction WHERE source_id = :source AND name GLOB :glob
ORDER BY 1
