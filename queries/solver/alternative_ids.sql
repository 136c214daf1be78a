-- Which alternatives does a source have?
-- Parameters: source
-- Columns: id
SELECT a.id
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY a.id
