-- Which reservations hold a unit for many consecutive cycles? The longest come first.
-- Parameters: source (id), cycles (the minimum).
-- Columns: class_id, unit, cycles.
SELECT t.class_id, u.name, max(uu.cycles)
FROM timing AS t
JOIN unit_use AS uu ON uu.timing_id = t.id
JOIN unit AS u ON u.id = uu.unit_id
WHERE t.source_id = :source AND uu.cycles >= :cycles
GROUP BY t.id, u.id
ORDER BY max(uu.cycles) DESC, t.id, u.id
