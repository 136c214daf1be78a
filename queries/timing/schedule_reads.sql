-- Which reads does a schedule have?
-- Parameters: id (of the schedule).
-- Columns: position (use index), class_id, name, forwarding_id.
SELECT r.position, c.id, c.name, r.forwarding_id
FROM schedule_read AS r
JOIN class AS c ON c.id = r.class_id
WHERE r.schedule_id = :id
