-- Which signatures have no timing on an LLVM model, either always or under some condition?
-- Parameters: source (id).
-- Columns: signature_id, model_id, name and kind of the class (null if there is none), whether the
--   signature has a schedule under some other condition.
SELECT s.id, m.id, max(c.name), c.kind, EXISTS (
    SELECT 1 FROM outcome WHERE signature_id = s.id AND model_id = m.id AND schedule_id IS NOT NULL
)
FROM signature AS s
CROSS JOIN model AS m
LEFT JOIN outcome AS o ON o.signature_id = s.id AND o.model_id = m.id
LEFT JOIN class AS c ON c.id = o.class_id
WHERE s.source_id = :source AND m.source_id = :source AND m.kind != 'none'
  AND o.schedule_id IS NULL AND o.timing_id IS NULL
  AND EXISTS (SELECT 1 FROM alternative WHERE signature_id = s.id)
GROUP BY s.id, m.id
