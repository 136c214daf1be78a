-- Which attributes does a source declare?
-- Parameters: source
-- Columns: id, name, default_id, const, file_id, path, line
SELECT a.id, a.name, a.default_id, a.const, a.file_id, f.path, a.line
FROM attribute AS a
JOIN file AS f ON f.id = a.file_id
WHERE a.source_id = :source
ORDER BY a.id
