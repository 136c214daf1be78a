-- Which modes, predicates and constraints do the operands of an alternative have?
-- Parameters: id (of the alternative).
-- Columns: number, kind, mode, predicate, constraints, kinds, same_as.
SELECT o.number, o.kind, o.type, o.predicate, c.constraints, c.kinds, c.same_as
FROM alternative AS a
CROSS JOIN operand_choice AS c ON c.alternative_id = a.id
CROSS JOIN operand AS o ON o.instruction_id = a.instruction_id AND o.number = c.operand
WHERE a.id = :id
ORDER BY o.number
