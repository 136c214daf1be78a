-- Which resources do a source's writes hold?
-- Parameters: source (id).
-- Columns: timing_id, name, cycle, cycles.
SELECT t.id, u.name, x.cycle, x.cycles
FROM timing AS t
JOIN unit_use AS x ON x.timing_id = t.id
JOIN unit AS u ON u.id = x.unit_id
WHERE t.source_id = :source
ORDER BY t.id, x.alternative, x.position
