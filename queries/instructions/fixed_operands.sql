-- Which operands does an alias with this mnemonic fix?
-- Parameters: id (of the instruction), name (in lower case).
-- Columns: operand, register, value.
SELECT f.operand, f.register, f.value
FROM alternative AS a
CROSS JOIN fixed_operand AS f ON f.alternative_id = a.id AND f.name = :name
WHERE a.instruction_id = :id
