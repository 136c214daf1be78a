-- Which values does any instruction of a source give each attribute?
-- Parameters: source
-- Columns: attribute_id, value_id
SELECT DISTINCT s.attribute_id, s.value_id
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN attribute_setting AS s ON s.alternative_id = a.id
WHERE i.source_id = :source
