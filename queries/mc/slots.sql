-- Which operands does an MCInst of this instruction begin with?
-- Parameters: id.
-- Columns: name, kind, tied_to, flags (parted by commas).
SELECT o.name, o.kind, o.tied_to,
       (SELECT group_concat(flag) FROM operand_flag
        WHERE instruction_id = o.instruction_id AND operand = o.number)
FROM operand AS o
WHERE o.instruction_id = :id
ORDER BY o.number
