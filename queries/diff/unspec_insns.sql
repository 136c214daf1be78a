-- Which insns of a GCC port have an unspec in their pattern? Most come only from intrinsics.
-- Parameters: source (id).
-- Columns: instruction_id.
SELECT i.id
FROM instruction AS i
CROSS JOIN instruction_pattern AS own ON own.instruction_id = i.id
CROSS JOIN pattern AS p ON p.id = own.pattern_id
WHERE i.source_id = :source AND instr(p.text, '(unspec')
