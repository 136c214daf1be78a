-- What is the latency of each write of these schedules?
-- Parameters: ids (JSON list of schedule ids).
-- Columns: schedule_id, class_id (as listed), latency; in the order of the defs.
SELECT w.schedule_id, w.class_id, sum(t.latency)
FROM schedule_write AS w
JOIN timing AS t ON t.id = w.timing_id
WHERE w.schedule_id IN (SELECT value FROM json_each(:ids))
GROUP BY w.schedule_id, w.position
ORDER BY w.schedule_id, w.position
