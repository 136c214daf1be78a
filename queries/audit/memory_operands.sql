-- Which instructions of an LLVM source have a memory operand, and of which type?
-- Parameters: source (id).
-- Columns: instruction_id, type (null in a generated table).
SELECT DISTINCT i.id, o.type
FROM instruction AS i
JOIN operand AS o ON o.instruction_id = i.id
WHERE i.source_id = :source AND o.kind = 'OPERAND_MEMORY'
