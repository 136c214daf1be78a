-- Which mnemonics does each alternative of a source have? Generic opcodes have none of their own.
-- Parameters: source (id).
-- Columns: instruction_id, name, alternative, mnemonics (joined by blanks).
SELECT i.id, i.name, a.number, group_concat(m.name, ' ')
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
CROSS JOIN mnemonic AS m ON m.alternative_id = a.id
WHERE i.source_id = :source AND NOT i.generic
GROUP BY a.id
ORDER BY a.id
