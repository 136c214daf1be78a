-- Which values do a source's attributes list? A numeric attribute lists none.
-- Parameters: source
-- Columns: attribute_id, value
SELECT v.attribute_id, v.value
FROM attribute AS a
JOIN attribute_value AS v ON v.attribute_id = a.id
WHERE a.source_id = :source
ORDER BY a.id, v.position
