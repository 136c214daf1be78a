-- Which CPUs does a model schedule?
-- Parameters: model (id).
-- Columns: name, kind.
SELECT name, kind FROM cpu WHERE model_id = :model
