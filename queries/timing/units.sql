-- Which units can this reservation, itinerary entry or write take?
-- Parameters: id (of the timing).
-- Columns: name.
SELECT name
FROM unit
WHERE id IN (
    SELECT unit_id FROM unit_use WHERE timing_id = :id
    UNION
    SELECT u.unit_id FROM stage AS s JOIN stage_unit AS u ON u.stage_id = s.id
    WHERE s.timing_id = :id
)
ORDER BY id
