-- Which classes does a model have? If model is null, which classes of the source are in no model?
-- Parameters: source (id), model (id or null).
-- Columns: class_id.
SELECT class_id FROM class_model WHERE model_id = :model
UNION ALL
SELECT c.id FROM class AS c
WHERE :model IS NULL AND c.source_id = :source
  AND NOT EXISTS (SELECT 1 FROM class_model WHERE class_id = c.id)
ORDER BY 1
