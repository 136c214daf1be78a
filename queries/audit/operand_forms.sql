-- Which instructions of an LLVM source store nothing, and do they load?
-- Parameters: source (id).
-- Columns: name, mnemonic, signature_id, where, whether it may load.
SELECT i.name, (SELECT name FROM mnemonic WHERE alternative_id = a.id AND position = 0),
       a.signature_id, f.path || ':' || i.line,
       EXISTS (SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'MayLoad')
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
WHERE i.source_id = :source AND NOT i.generic
  AND NOT EXISTS (SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'MayStore')
ORDER BY i.name
