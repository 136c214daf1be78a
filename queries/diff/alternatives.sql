-- Which alternatives does a source have, with what constraints and attribute settings?
-- Parameters: source (id).
-- Columns: instruction_id, id, number, signature_id, constraints, settings (JSON list of
--   [attribute, expression_id, where]).
SELECT i.id, a.id, a.number, a.signature_id,
       (SELECT group_concat(replace(constraints, ' ', '')) FROM operand_choice
        WHERE alternative_id = a.id),
       (SELECT json_group_array(json_array(t.name, s.value_id, f.path || ':' || s.line))
        FROM attribute_setting AS s
        CROSS JOIN attribute AS t ON t.id = s.attribute_id
        CROSS JOIN file AS f ON f.id = s.file_id
        WHERE s.alternative_id = a.id)
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY a.id
