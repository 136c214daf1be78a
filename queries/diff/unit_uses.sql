-- Which units does each alternative of a reservation hold?
-- Parameters: id (of the timing).
-- Columns: alternative, unit, cycle, cycles.
SELECT uu.alternative, u.name, uu.cycle, uu.cycles
FROM unit_use AS uu JOIN unit AS u ON u.id = uu.unit_id
WHERE uu.timing_id = :id
ORDER BY uu.alternative
