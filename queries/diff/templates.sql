-- What can each alternative of a GCC port print, in the first dialect? Templates of several
-- instructions are left out, since their latency is not that of any one of them.
-- Parameters: source (id).
-- Columns: instruction_id, name, alternative, and those of a template.
SELECT DISTINCT i.id, i.name, a.number, a.id, t.mnemonic, t.dialect, t.operands, t.rest, t.implies
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
CROSS JOIN template AS t ON t.alternative_id = a.id
WHERE i.source_id = :source AND t.mnemonic IS NOT NULL AND t.rest IS NULL
  AND coalesce(t.dialect, 0) = 0
ORDER BY a.id
