-- Which writes and reads of a source stand for others, and on which model?
-- Parameters: source (id).
-- Columns: class_id, target_id, model_id.
SELECT a.class_id, a.target_id, a.model_id
FROM class AS c
JOIN alias AS a ON a.class_id = c.id
WHERE c.source_id = :source
ORDER BY a.id
