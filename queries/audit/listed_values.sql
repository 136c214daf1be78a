-- Which attribute values do a source's reservations test for? The reservations that test for one
-- value come in declaration order.
-- Parameters: source (id).
-- Columns: attribute, value, class_id, the number of that attribute's values that the class tests.
SELECT a.attribute, a.value, c.id, count(*) OVER (PARTITION BY c.id, a.attribute)
FROM class AS c
JOIN class_attribute AS a ON a.class_id = c.id
WHERE c.source_id = :source
ORDER BY a.attribute, a.value, c.id
