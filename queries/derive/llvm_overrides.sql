-- Which writes and reads does each InstRW and ItinRW of a source list?
-- Parameters: source (id).
-- Columns: id, model_id, class_id (null if it lists none).
SELECT o.id, o.model_id, c.class_id
FROM override AS o
LEFT JOIN override_class AS c ON c.override_id = o.id
WHERE o.source_id = :source
ORDER BY o.id, c.position
