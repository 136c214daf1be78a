-- What can an alternative of the insns with this name print?
-- Parameters: source (id), name, alternative (its number).
-- Columns: alternative_id, mnemonic, dialect, operands (null if it prints nothing), rest, implies.
SELECT a.id, t.mnemonic, t.dialect, t.operands, t.rest, t.implies
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
LEFT JOIN template AS t ON t.alternative_id = a.id
WHERE i.source_id = :source AND i.name = :name AND a.number = :alternative
ORDER BY a.id, t.position
