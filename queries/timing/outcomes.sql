-- Which classes can instructions of this signature get on this model? The first row whose condition
-- holds applies.
-- Parameters: signature (id), model (id).
-- Columns: condition_id, class_id, timing_id, schedule_id, override_id.
SELECT condition_id, class_id, timing_id, schedule_id, override_id
FROM outcome
WHERE signature_id = :signature AND model_id = :model
ORDER BY rank
