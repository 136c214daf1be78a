-- Which values can an attribute of a source have? A numeric attribute gives a single null.
-- Parameters: source (id), attribute (its name).
-- Columns: value.
SELECT v.value
FROM attribute AS a
LEFT JOIN attribute_value AS v ON v.attribute_id = a.id
WHERE a.source_id = :source AND a.name = :attribute
