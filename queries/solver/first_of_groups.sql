-- Which alternatives of a source are the first of a group of alike ones?
-- Parameters: source
-- Columns: id
SELECT a.id
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source AND a.alike_id IS NULL
ORDER BY a.id
