-- Which units does each reservation or write take, in any of its alternatives?
-- Parameters: source (id).
-- Columns: timing_id, unit name.
SELECT t.id, u.name
FROM timing AS t
JOIN unit AS u ON u.id IN (SELECT unit_id FROM unit_use WHERE timing_id = t.id)
WHERE t.source_id = :source
