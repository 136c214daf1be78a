-- What can each operand be in one alternative of a GCC insn?
-- Parameters: id (of the alternative).
-- Columns: number, mode, kinds (a mask), registers (a hexadecimal mask; null is unknown).
SELECT o.number, o.type, coalesce(tied.kinds, c.kinds), r.mask
FROM alternative AS a
CROSS JOIN instruction AS i ON i.id = a.instruction_id
CROSS JOIN operand AS o ON o.instruction_id = i.id
CROSS JOIN operand_choice AS c ON c.alternative_id = a.id AND c.operand = o.number
LEFT JOIN operand_choice AS tied ON tied.alternative_id = a.id AND tied.operand = c.same_as
LEFT JOIN constraint_registers AS r
  ON r.source_id = i.source_id AND r.constraints = coalesce(tied.constraints, c.constraints)
WHERE a.id = :id
