-- What is this instruction, and which alternatives does it have?
-- Parameters: id.
-- Columns: name, where, may_load (null is unknown), transient, condition, alternative_id, number,
--   signature_id.
SELECT i.name, f.path || ':' || i.line AS "where",
       CASE WHEN i.flags IS NOT NULL THEN EXISTS (
           SELECT 1 FROM instruction_flag WHERE instruction_id = i.id AND flag = 'MayLoad'
       ) END AS may_load,
       i.transient, i.condition, a.id AS alternative_id, a.number, a.signature_id
FROM instruction AS i
JOIN file AS f ON f.id = i.file_id
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.id = :id
ORDER BY a.id
