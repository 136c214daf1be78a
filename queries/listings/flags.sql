-- Which flags do a source's instructions have?
-- Parameters: source (id).
-- Columns: flag.
SELECT DISTINCT g.flag
FROM instruction AS i JOIN instruction_flag AS g ON g.instruction_id = i.id
WHERE i.source_id = :source
