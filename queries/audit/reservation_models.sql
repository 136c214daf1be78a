-- On which models can each reservation's own condition hold?
-- Parameters: source (id).
-- Columns: class_id, model_id.
SELECT cm.class_id, cm.model_id
FROM model AS m
JOIN class_model AS cm ON cm.model_id = m.id
WHERE m.source_id = :source
