-- Which features does each model declare that it lacks?
-- Parameters: source (id).
-- Columns: model_id, name.
SELECT m.id, u.name
FROM model AS m
JOIN unsupported_feature AS u ON u.model_id = m.id
WHERE m.source_id = :source
