-- Which attribute terms, such as type=load, can be written for a source?
-- Parameters: source (id).
-- Columns: term.
SELECT a.name || '=' || v.value
FROM attribute AS a JOIN attribute_value AS v ON v.attribute_id = a.id
WHERE a.source_id = :source
UNION ALL
SELECT DISTINCT 'flag=' || g.flag
FROM instruction AS i JOIN instruction_flag AS g ON g.instruction_id = i.id
WHERE i.source_id = :source
