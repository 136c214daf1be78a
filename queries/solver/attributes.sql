-- Which attributes does a source declare? One row for each value, or one for a numeric attribute.
-- Parameters: source
-- Columns: id, name, default_id, const, file_id, path, line, value
SELECT a.id, a.name, a.default_id, a.const, a.file_id, f.path, a.line, v.value
FROM attribute AS a
JOIN file AS f ON f.id = a.file_id
LEFT JOIN attribute_value AS v ON v.attribute_id = a.id
WHERE a.source_id = :source
ORDER BY a.id, v.position
