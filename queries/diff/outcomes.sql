-- Which outcomes does each signature of a source have on a model? The InstRW or ItinRW that chose
-- an outcome is ignored.
-- Parameters: source (id), model (id).
-- Columns: signature_id, condition_id, class_id, timing_id, schedule_id.
SELECT o.signature_id, o.condition_id, o.class_id, o.timing_id, o.schedule_id
FROM signature AS s
CROSS JOIN outcome AS o ON o.signature_id = s.id AND o.model_id = :model
WHERE s.source_id = :source
ORDER BY s.id, o.rank
