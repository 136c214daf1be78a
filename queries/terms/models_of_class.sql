-- Which models have this class?
-- Parameters: id.
-- Columns: model_id.
SELECT model_id FROM class_model WHERE class_id = :id
