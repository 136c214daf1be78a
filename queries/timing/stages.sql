-- What are the stages of this itinerary entry?
-- Parameters: id (of the timing).
-- Columns: id, cycles, units (a count; null is unknown), time_inc, reserved, unit (a row for each).
SELECT s.id, s.cycles, s.units, s.time_inc, s.reserved, u.name AS unit
FROM stage AS s
LEFT JOIN stage_unit AS su ON su.stage_id = s.id
LEFT JOIN unit AS u ON u.id = su.unit_id
WHERE s.timing_id = :id
ORDER BY s.id, su.position
