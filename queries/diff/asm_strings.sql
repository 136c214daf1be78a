-- By which mnemonics and assembly strings can each instruction of an LLVM target be written?
-- Parameters: source (id).
-- Columns: instruction_id, name, mnemonic, asm, accesses_memory.
SELECT i.id, i.name, m.name, coalesce(m.asm, a.asm),
       EXISTS (SELECT 1 FROM instruction_flag
               WHERE instruction_id = i.id AND flag IN ('MayLoad', 'MayStore'))
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
JOIN (SELECT alternative_id, name, NULL AS asm FROM mnemonic
      UNION ALL
      SELECT alternative_id, name, asm FROM mnemonic_alias) AS m ON m.alternative_id = a.id
WHERE i.source_id = :source AND NOT i.generic AND coalesce(m.asm, a.asm, '') <> ''
ORDER BY i.id
