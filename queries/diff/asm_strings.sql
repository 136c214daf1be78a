-- By which mnemonics and assembly strings can each instruction of an LLVM target be written?
-- Parameters: source (id).
-- Columns: instruction_id, name, mnemonic, asm, accesses_memory.
WITH own AS (
    SELECT i.id, i.name, a.id AS alternative_id, a.asm,
           EXISTS (SELECT 1 FROM instruction_flag
                   WHERE instruction_id = i.id AND flag IN ('MayLoad', 'MayStore')) AS memory
    FROM instruction AS i
    CROSS JOIN alternative AS a ON a.instruction_id = i.id
    WHERE i.source_id = :source AND NOT i.generic
)
SELECT own.id, own.name, m.name, own.asm, own.memory
FROM own CROSS JOIN mnemonic AS m ON m.alternative_id = own.alternative_id
WHERE own.asm <> ''
UNION ALL
SELECT own.id, own.name, m.name, coalesce(m.asm, own.asm), own.memory
FROM own CROSS JOIN mnemonic_alias AS m ON m.alternative_id = own.alternative_id
WHERE coalesce(m.asm, own.asm) <> ''
ORDER BY 1
