-- What is the first alternative of each reservation that has several? Of reservations with the
-- same text, only the first declared is listed.
-- Parameters: source (id).
-- Columns: timing_id, alternatives (a count), unit (null if it holds none), cycle, cycles.
SELECT t.id AS timing_id, t.alternatives, u.name AS unit, uu.cycle, uu.cycles
FROM timing AS t
LEFT JOIN unit_use AS uu ON uu.timing_id = t.id AND uu.alternative = 0
LEFT JOIN unit AS u ON u.id = uu.unit_id
WHERE t.id IN (
    SELECT min(id) FROM timing WHERE source_id = :source AND alternatives > 1 GROUP BY "regexp"
)
ORDER BY t.id
