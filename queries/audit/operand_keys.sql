-- Which instructions of an LLVM source have the same operands?
-- Parameters: source (id).
-- Columns: instruction_id, then two keys that are equal for instructions with the same operands.
SELECT i.id,
       (SELECT group_concat(printf('%d %s %s %s %s %s %s %s', number, name, role, type, kind,
                                   register, reg_class, tied_to))
        FROM operand WHERE instruction_id = i.id),
       (SELECT group_concat(operand || flag) FROM operand_flag WHERE instruction_id = i.id)
FROM instruction AS i
WHERE i.source_id = :source
