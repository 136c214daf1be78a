-- Which alternatives does a source have, and what are their mnemonics? Generic opcodes come last.
-- Parameters: source (id).
-- Columns: instruction_id, name, alternative_id, mnemonics (joined by blanks).
SELECT i.id, i.name, a.id,
       (SELECT group_concat(name, ' ') FROM mnemonic WHERE alternative_id = a.id)
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY i.generic, a.id
