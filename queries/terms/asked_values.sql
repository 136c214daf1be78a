-- Which values of an attribute does each reservation of a source test for?
-- Parameters: source (id), attribute (its name).
-- Columns: id, name, kind, value.
SELECT c.id, c.name, c.kind, a.value
FROM class AS c
CROSS JOIN class_attribute AS a ON a.class_id = c.id AND a.attribute = :attribute
WHERE c.source_id = :source
ORDER BY c.id
