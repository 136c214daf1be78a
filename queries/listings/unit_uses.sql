-- Which resources does a write hold, from which cycle and for how long?
-- Parameters: id (of the timing).
-- Columns: alternatives (null if the resources are unknown), unit, cycle, cycles.
SELECT t.alternatives, u.name, uu.cycle, uu.cycles
FROM timing AS t
LEFT JOIN unit_use AS uu ON uu.timing_id = t.id
LEFT JOIN unit AS u ON u.id = uu.unit_id
WHERE t.id = :id
ORDER BY uu.alternative, uu.position
