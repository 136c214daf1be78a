-- What does each instruction of a source require of a CPU, where the description says?
-- Parameters: source (id).
-- Columns: instruction_id, condition_id.
SELECT r.instruction_id, r.condition_id
FROM instruction AS i
CROSS JOIN requirement AS r ON r.instruction_id = i.id
WHERE i.source_id = :source
