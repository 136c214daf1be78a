-- Which read advances and writes do a source's instructions use on each model? For a WriteSequence,
-- only the last write counts.
-- Parameters: source (id).
-- Columns: kind (advance or write), model_id, id (of the forwarding, or of the resolved write's
--   class).
WITH used AS MATERIALIZED (
    SELECT DISTINCT o.model_id, o.schedule_id
    FROM signature AS s
    JOIN outcome AS o ON o.signature_id = s.id
    WHERE s.source_id = :source AND o.schedule_id IS NOT NULL
      AND EXISTS (SELECT 1 FROM alternative AS a WHERE a.signature_id = s.id)
)
SELECT DISTINCT 'advance', used.model_id, r.forwarding_id
FROM used
JOIN schedule_read AS r ON r.schedule_id = used.schedule_id
WHERE r.forwarding_id IS NOT NULL
UNION ALL
SELECT DISTINCT 'write', used.model_id, t.class_id
FROM used
JOIN schedule_write AS w ON w.schedule_id = used.schedule_id
JOIN timing AS t ON t.id = w.timing_id
WHERE NOT EXISTS (
    SELECT 1 FROM schedule_write AS later
    WHERE later.schedule_id = w.schedule_id AND later.position = w.position AND later.step > w.step
)
