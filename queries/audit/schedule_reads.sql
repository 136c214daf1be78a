-- Which advance does each read of these schedules resolve to?
-- Parameters: ids (JSON list of schedule ids).
-- Columns: schedule_id, class_id (as listed), cycles; in the order of the uses.
SELECT r.schedule_id, r.class_id, coalesce(f.cycles, 0)
FROM schedule_read AS r
LEFT JOIN forwarding AS f ON f.id = r.forwarding_id
WHERE r.schedule_id IN (SELECT value FROM json_each(:ids))
ORDER BY r.schedule_id, r.position
