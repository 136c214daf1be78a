-- Which instructions of an LLVM source have one of these predicates?
-- Parameters: source (id), names (JSON list).
-- Columns: instruction_id.
SELECT p.instruction_id
FROM instruction AS i
CROSS JOIN instruction_feature AS p ON p.instruction_id = i.id
WHERE i.source_id = :source AND p.name IN (SELECT value FROM json_each(:names))
