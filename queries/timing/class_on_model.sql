-- Which timing does a class have on a model? If model is null, the last timing declared for it.
-- Parameters: id (of the class), model (id or null).
-- Columns: timing_id, signature_id, instructions, overridden.
SELECT CASE WHEN :model IS NULL THEN (SELECT max(t.id) FROM timing AS t WHERE t.class_id = c.id)
            ELSE m.timing_id END,
       m.signature_id, m.instructions, m.overridden
FROM class AS c
LEFT JOIN class_model AS m ON m.class_id = c.id AND m.model_id = :model
WHERE c.id = :id
