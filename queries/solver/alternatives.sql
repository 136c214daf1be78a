-- Which attributes do these alternatives set, and what can their operands be? The lists are JSON.
-- Parameters: ids (of alternatives)
-- Columns: id, number, settings (attribute_id, value_id), operands (number, predicate, mode),
--   choices (operand, kinds, same_as)
SELECT
    a.id,
    a.number,
    (
        SELECT json_group_array(json_array(s.attribute_id, s.value_id))
        FROM attribute_setting AS s
        WHERE s.alternative_id = a.id
    ),
    (
        SELECT json_group_array(json_array(o.number, o.predicate, o.type))
        FROM operand AS o
        WHERE o.instruction_id = a.instruction_id
    ),
    (
        SELECT json_group_array(json_array(c.operand, c.kinds, c.same_as))
        FROM operand_choice AS c
        WHERE c.alternative_id = a.id
    )
FROM json_each(:ids) AS wanted
JOIN alternative AS a ON a.id = wanted.value
