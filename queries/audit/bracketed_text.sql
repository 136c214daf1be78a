-- Which instructions of an LLVM source have brackets in their text, and no memory operand?
-- Parameters: source (id).
-- Columns: id, asm, the type of each register that it reads (JSON, by name).
SELECT i.id, a.asm,
       (SELECT json_group_object(name, type) FROM operand
        WHERE instruction_id = i.id AND register AND role = 'use' AND name IS NOT NULL)
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source AND a.asm GLOB '*[[(]*'
  AND NOT EXISTS (SELECT 1 FROM operand WHERE instruction_id = i.id AND kind = 'OPERAND_MEMORY')
