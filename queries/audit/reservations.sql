-- What does each reservation of a source declare, and does any instruction get it?
-- Parameters: source (id).
-- Columns: id, name, where, latency, regexp, reached.
SELECT c.id, c.name, f.path || ':' || c.line AS "where", t.latency, t.regexp,
       EXISTS (SELECT 1 FROM outcome AS o WHERE o.class_id = c.id)
FROM class AS c
JOIN file AS f ON f.id = c.file_id
LEFT JOIN timing AS t ON t.class_id = c.id
WHERE c.source_id = :source AND c.kind = 'reservation'
ORDER BY c.id
