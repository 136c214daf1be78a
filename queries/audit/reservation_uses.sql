-- In which cycles do a source's reservations hold these units? Equal regexps are listed once.
-- Parameters: source (id), units (JSON list of names).
-- Columns: timing_id, alternatives (a count), alternative, unit, cycle, cycles.
SELECT t.id, t.alternatives, uu.alternative, u.name, uu.cycle, uu.cycles
FROM timing AS t
CROSS JOIN unit_use AS uu ON uu.timing_id = t.id
CROSS JOIN unit AS u ON u.id = uu.unit_id
WHERE t.id IN (SELECT min(id) FROM timing WHERE source_id = :source GROUP BY regexp)
  AND u.name IN (SELECT value FROM json_each(:units))
ORDER BY t.id, uu.alternative
