-- Which alternatives does a GCC source have, and how do they set the attributes that matter to
-- reservations?
-- Parameters: source (id); tested and enabling (JSON ids of attributes).
-- Columns: id, signature_id, settings of the tested attributes, instruction_id, name, where,
--   condition, settings of the enabling attributes, requirement_id, whether it prints assembly.
SELECT a.id, a.signature_id,
       (
           SELECT group_concat(attribute_id || '=' || value_id)
           FROM attribute_setting
           WHERE alternative_id = a.id AND +attribute_id IN (SELECT value FROM json_each(:tested))
       ),
       i.id, i.name, f.path || ':' || i.line AS "where", i.condition,
       (
           SELECT group_concat(attribute_id || '=' || value_id)
           FROM attribute_setting
           WHERE alternative_id = a.id AND +attribute_id IN (SELECT value FROM json_each(:enabling))
       ),
       a.requirement_id, coalesce(trim(a.asm) NOT IN ('', '#'), 1)
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
WHERE i.source_id = :source
