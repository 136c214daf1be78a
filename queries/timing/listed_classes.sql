-- What is an LLVM instruction's own SchedRW?
-- Parameters: id (of the instruction).
-- Columns: name.
SELECT c.name
FROM instruction_class AS l JOIN class AS c ON c.id = l.class_id
WHERE l.instruction_id = :id
ORDER BY l.position
