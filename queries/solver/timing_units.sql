-- Which units does each timing of a source use?
-- Parameters: source
-- Columns: timing_id, unit_id
SELECT DISTINCT u.timing_id, u.unit_id
FROM timing AS t
JOIN unit_use AS u ON u.timing_id = t.id
WHERE t.source_id = :source
