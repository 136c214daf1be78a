-- Which mnemonics does each alternative of a source have? Generic opcodes are left out, and so
-- are templates of several instructions, whose latency is not that of any one of them.
-- Parameters: source (id).
-- Columns: instruction_id, name, alternative, mnemonics (joined by blanks).
SELECT i.id, i.name, a.number, group_concat(m.name, ' ')
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
CROSS JOIN mnemonic AS m ON m.alternative_id = a.id
WHERE i.source_id = :source AND NOT i.generic
  AND NOT instr(coalesce(a.asm, ''), '\n')
GROUP BY a.id
ORDER BY a.id
