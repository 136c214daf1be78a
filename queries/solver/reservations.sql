-- Which reservations does a source have, in the order in which GCC tests them?
-- Parameters: source
-- Columns: id, name, condition_id, timing_id
SELECT c.id, c.name, c.condition_id, (SELECT min(t.id) FROM timing AS t WHERE t.class_id = c.id)
FROM class AS c
WHERE c.source_id = :source AND c.kind = 'reservation'
ORDER BY c.id
