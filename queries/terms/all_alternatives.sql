-- Which alternatives does a source have?
-- Parameters: source (id).
-- Columns: instruction_id, name, alternative (its number), alternative_id.
SELECT i.id, i.name, a.number, a.id
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY a.id
