-- Which reservations does a source have, in the order in which GCC tests them?
-- Parameters: source
-- Columns: id, name, condition_id, timing_id, path, line
SELECT c.id, c.name, c.condition_id, (SELECT min(t.id) FROM timing AS t WHERE t.class_id = c.id),
       f.path, c.line
FROM class AS c
LEFT JOIN file AS f ON f.id = c.file_id
WHERE c.source_id = :source AND c.kind = 'reservation'
ORDER BY c.id
