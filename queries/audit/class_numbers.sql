-- Which timings or which advance does a write or read resolve to on a model, under each condition?
-- Parameters: id (of the class), model (id).
-- Columns: rank, condition_id, timing_id, forwarding_id.
SELECT o.rank, o.condition_id, w.timing_id, r.forwarding_id
FROM class_model AS cm
JOIN outcome AS o ON o.signature_id = cm.signature_id AND o.model_id = cm.model_id
LEFT JOIN schedule_write AS w ON w.schedule_id = o.schedule_id
LEFT JOIN schedule_read AS r ON r.schedule_id = o.schedule_id
WHERE cm.class_id = :id AND cm.model_id = :model
ORDER BY o.rank, w.position, w.step, r.position
