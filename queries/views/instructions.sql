-- Which instructions are there? A GCC insn has a row for each alternative.
-- Parameters: none.
-- Columns: source, name, alternative, mnemonic, asm, opcode, size, flags (joined by blanks), where.
SELECT s.name AS source, i.name, a.number AS alternative,
       (SELECT name FROM mnemonic WHERE alternative_id = a.id AND position = 0) AS mnemonic,
       a.asm, i.opcode, i.size,
       (SELECT group_concat(flag, ' ') FROM instruction_flag WHERE instruction_id = i.id) AS flags,
       f.path || ':' || i.line AS "where"
FROM source AS s
JOIN instruction AS i ON i.source_id = s.id
JOIN alternative AS a ON a.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
