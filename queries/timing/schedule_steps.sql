-- Which timings do the writes of a model's schedules have? A schedule with no write gives nulls.
-- Parameters: model (id).
-- Columns: id, position, timing_id.
SELECT s.id, w.position, w.timing_id
FROM schedule AS s
LEFT JOIN schedule_write AS w ON w.schedule_id = s.id
WHERE s.model_id = :model
ORDER BY s.id, w.position, w.step
