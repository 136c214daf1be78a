-- Which attribute values do a source's reservations ask for? Each value's askers come in order.
-- Parameters: source (id).
-- Columns: attribute, value, class_id, listed (how many values of that attribute it asks for).
SELECT a.attribute, a.value, c.id, count(*) OVER (PARTITION BY c.id, a.attribute)
FROM class AS c
JOIN class_attribute AS a ON a.class_id = c.id
WHERE c.source_id = :source
ORDER BY a.attribute, a.value, c.id
