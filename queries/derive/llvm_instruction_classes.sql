-- Which writes and reads does each instruction of a source list?
-- Parameters: source (id).
-- Columns: instruction_id, class_id (together for an instruction, and in their order).
SELECT i.id, c.class_id
FROM instruction AS i
JOIN instruction_class AS c ON c.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY i.name, i.id, c.position
