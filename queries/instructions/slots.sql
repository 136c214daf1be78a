-- Which register operands does an LLVM instruction have? A MachineInstr holds the explicit ones,
-- then the implicit defs, then the implicit uses.
-- Parameters: id.
-- Columns: name, operand, role (def or use), reg_class, implicit.
SELECT name, number, CASE role WHEN 'def' THEN 'def' ELSE 'use' END, reg_class, 0
FROM operand
WHERE instruction_id = :id AND (register OR role = 'def')
UNION ALL
SELECT r.name, i.operands + r.position + (r.role = 'use') * i.implicit_defs, r.role, NULL, 1
FROM instruction AS i
JOIN implicit_register AS r ON r.instruction_id = i.id
WHERE i.id = :id
ORDER BY 5, 2
