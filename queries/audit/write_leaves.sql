-- Which plain writes can a write end in on a model, after aliases, variants and sequences are
-- resolved?
-- Parameters: id (of the write), model (id).
-- Columns: class_id, name.
SELECT DISTINCT c.id, c.name
FROM class_model AS cm
JOIN outcome AS o ON o.signature_id = cm.signature_id AND o.model_id = cm.model_id
JOIN schedule_write AS w ON w.schedule_id = o.schedule_id
JOIN timing AS t ON t.id = w.timing_id
JOIN class AS c ON c.id = t.class_id
WHERE cm.class_id = :id AND cm.model_id = :model AND NOT EXISTS (
    SELECT 1 FROM schedule_write AS later
    WHERE later.schedule_id = w.schedule_id AND later.position = w.position AND later.step > w.step
)
ORDER BY c.id
