-- Which register classes do the first and the last register of each LLVM instruction have?
-- Parameters: source (id).
-- Columns: id, whether it has a def, class of operand 0, class of the last operand that has one.
SELECT i.id, i.defs > 0,
       (SELECT reg_class FROM operand WHERE instruction_id = i.id AND number = 0),
       (SELECT reg_class FROM operand WHERE instruction_id = i.id AND reg_class IS NOT NULL
        ORDER BY number DESC)
FROM instruction AS i
WHERE i.source_id = :source
