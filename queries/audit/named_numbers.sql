-- What numbers does each reservation or write have?
-- Parameters: source (id).
-- Columns: timing_id, name, path, line, model_id (null for GCC), class_id, latency, uops.
SELECT t.id, c.name, f.path, t.line, t.model_id, c.id, t.latency, t.uops
FROM timing AS t
JOIN class AS c ON c.id = t.class_id
JOIN file AS f ON f.id = t.file_id
WHERE t.source_id = :source AND t.kind != 'itinerary' AND NOT t.unsupported
ORDER BY t.id
