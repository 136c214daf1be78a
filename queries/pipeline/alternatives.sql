-- Which units does each alternative of a reservation or write hold, and when?
-- Parameters: id (of the timing).
-- Columns: alternatives (a count; null is unknown), alternative, unit, cycle, cycles.
SELECT t.alternatives, uu.alternative, u.name, uu.cycle, uu.cycles
FROM timing AS t
LEFT JOIN unit_use AS uu ON uu.timing_id = t.id
LEFT JOIN unit AS u ON u.id = uu.unit_id
WHERE t.id = :id
ORDER BY uu.alternative, uu.position
