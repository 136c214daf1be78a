-- Which instructions of an LLVM source store nothing, and do they load?
-- Parameters: source (id).
-- Columns: name, mnemonic, signature_id, where, whether it may load, whether its first and last
--   registers are of different classes.
SELECT i.name, (SELECT name FROM mnemonic WHERE alternative_id = a.id AND position = 0),
       a.signature_id, f.path || ':' || i.line,
       EXISTS (SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'MayLoad'),
       (SELECT reg_class FROM operand WHERE instruction_id = i.id AND number = 0) != (
           SELECT reg_class
           FROM operand
           WHERE instruction_id = i.id AND reg_class IS NOT NULL
           ORDER BY number DESC
       )
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
WHERE i.source_id = :source AND NOT i.generic
  AND NOT EXISTS (SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'MayStore')
ORDER BY i.name
