-- Which features does a model declare that it lacks?
-- Parameters: model (id).
-- Columns: name.
SELECT name FROM unsupported_feature WHERE model_id = :model
