-- Which insn does an alternative belong to?
-- Parameters: id (of the alternative).
-- Columns: instruction_id, name, alternative (its number), condition, pattern (null if not shown).
SELECT i.id, i.name, a.number, i.condition, p.text
FROM alternative AS a
CROSS JOIN instruction AS i ON i.id = a.instruction_id
LEFT JOIN instruction_pattern AS own ON own.instruction_id = i.id
LEFT JOIN pattern AS p ON p.id = own.pattern_id
WHERE a.id = :id
