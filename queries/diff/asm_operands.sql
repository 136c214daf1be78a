-- Which operands can the assembly string of an LLVM instruction name?
-- Parameters: id.
-- Columns: name, kind, register, value_types (joined by blanks), example (a register as printed).
SELECT o.name, o.kind, o.register,
       (SELECT group_concat(v.type, ' ')
        FROM operand_type AS t CROSS JOIN operand_value_type AS v ON v.operand_type_id = t.id
        WHERE t.source_id = i.source_id AND t.name = o.reg_class),
       (SELECT e.text
        FROM operand_type AS t CROSS JOIN operand_example AS e ON e.operand_type_id = t.id
        WHERE t.source_id = i.source_id AND t.name = o.type)
FROM instruction AS i
CROSS JOIN operand AS o ON o.instruction_id = i.id
WHERE i.id = :id
ORDER BY o.number
