-- Which CPUs have this name, ignoring letter case, - and _?
-- Parameters: name (a glob, in lower case and without - and _).
-- Columns: source_id, name, kind, model_id, where.
SELECT c.source_id, c.name, c.kind, c.model_id, f.path || ':' || c.line
FROM cpu AS c
LEFT JOIN file AS f ON f.id = c.file_id
WHERE lower(replace(replace(c.name, '-', ''), '_', '')) GLOB :name
ORDER BY c.id
