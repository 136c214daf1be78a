-- What is the first value type of each register class of a source?
-- Parameters: source (id).
-- Columns: name, type.
SELECT t.name, v.type
FROM operand_type AS t
JOIN operand_value_type AS v ON v.operand_type_id = t.id AND v.position = 0
WHERE t.source_id = :source AND t.kind = 'register_class'
