-- Which instructions of an LLVM source reach the scheduler and stand for machine code?
-- Parameters: source (id).
-- Columns: signature_id, features (comma list), mnemonic, name, where.
SELECT a.signature_id,
       (SELECT group_concat(name) FROM instruction_feature WHERE instruction_id = i.id),
       (SELECT name FROM mnemonic WHERE alternative_id = a.id ORDER BY position LIMIT 1),
       i.name, f.path || ':' || i.line
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
WHERE i.source_id = :source AND NOT (i.generic OR i.transient OR i.no_scheduling_info)
  AND NOT EXISTS (SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'Pseudo')
