-- What are a schedule's totals, and which timings does each of its writes resolve to?
-- Parameters: id (of the schedule).
-- Columns: latency, uops, throughput, position (def index), class_id and name (as listed),
--   timing_id.
SELECT s.latency, s.uops, s.throughput, w.position, c.id AS class_id, c.name, w.timing_id
FROM schedule AS s
LEFT JOIN schedule_write AS w ON w.schedule_id = s.id
LEFT JOIN class AS c ON c.id = w.class_id
WHERE s.id = :id
ORDER BY w.position, w.step
