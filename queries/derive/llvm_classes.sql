-- Which itinerary classes, writes and reads does a source have?
-- Parameters: source (id).
-- Columns: id, name, kind, form, model_id, repeat, variadic, path, line.
SELECT c.id, c.name, c.kind, c.form, c.model_id, c.repeat, c.variadic, f.path, c.line
FROM class AS c
LEFT JOIN file AS f ON f.id = c.file_id
WHERE c.source_id = :source
ORDER BY c.id
