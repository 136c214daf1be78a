-- Which mnemonics does each alternative of a source have? For GCC, only the first dialect counts,
-- and templates that print several instructions are left out. So are LLVM's generic opcodes.
-- Parameters: source (id).
-- Columns: mnemonic, instruction_id, name, alternative (its number), alternative_id, signature_id.
WITH own AS (
    SELECT i.id, i.name, a.number, a.id AS alternative_id, a.signature_id, a.asm, s.compiler
    FROM source AS s
    CROSS JOIN instruction AS i ON i.source_id = s.id
    CROSS JOIN alternative AS a ON a.instruction_id = i.id
    WHERE s.id = :source AND NOT i.generic
)
SELECT t.mnemonic, own.id, own.name, own.number, own.alternative_id, own.signature_id
FROM own CROSS JOIN template AS t ON t.alternative_id = own.alternative_id
WHERE t.mnemonic IS NOT NULL AND t.rest IS NULL AND coalesce(t.dialect, 0) = 0
UNION
SELECT m.name, own.id, own.name, own.number, own.alternative_id, own.signature_id
FROM own CROSS JOIN mnemonic AS m ON m.alternative_id = own.alternative_id
WHERE own.compiler = 'llvm' AND own.asm <> ''
UNION
SELECT m.name, own.id, own.name, own.number, own.alternative_id, own.signature_id
FROM own CROSS JOIN mnemonic_alias AS m ON m.alternative_id = own.alternative_id
WHERE coalesce(m.asm, own.asm) <> ''
