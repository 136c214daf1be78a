-- Which register operands, explicit and implicit, do an LLVM source's instructions have?
-- Parameters: source (id).
-- Columns: id, asm, then JSON lists: registers (number, role, name, type, kind, tied_to, whether it
--   is a predicate or an optional def, reg_class), implicit (role and name).
SELECT i.id, a.asm,
       (SELECT json_group_array(json_array(
                   o.number, o.role, o.name, o.type, o.kind, o.tied_to,
                   EXISTS (SELECT 1 FROM operand_flag
                           WHERE instruction_id = i.id AND operand = o.number
                             AND flag IN ('Predicate', 'OptionalDef')),
                   o.reg_class))
        FROM operand AS o
        WHERE o.instruction_id = i.id AND o.register IS NOT 0),
       (SELECT json_group_array(json_array(role, name))
        FROM implicit_register WHERE instruction_id = i.id)
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source AND NOT i.generic
