-- Which values of `type` do a source's reservations test for?
-- Parameters: source (id).
-- Columns: value.
SELECT DISTINCT a.value
FROM class AS c
JOIN class_attribute AS a ON a.class_id = c.id AND a.attribute = 'type'
WHERE c.source_id = :source
