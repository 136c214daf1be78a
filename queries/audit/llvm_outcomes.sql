-- Which schedules and itinerary entries do the instructions of an LLVM source get?
-- Parameters: source (id).
-- Columns: signature_id, model_id, schedule_id, override_id, timing_id, condition_id.
SELECT o.signature_id, o.model_id, o.schedule_id, o.override_id, o.timing_id, o.condition_id
FROM signature AS s
JOIN outcome AS o ON o.signature_id = s.id
WHERE s.source_id = :source AND (o.schedule_id IS NOT NULL OR o.timing_id IS NOT NULL)
  AND EXISTS (SELECT 1 FROM alternative AS a WHERE a.signature_id = s.id)
