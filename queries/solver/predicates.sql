-- Of which operand kinds is each predicate always true, and possibly true?
-- Parameters: source
-- Columns: name, always, possibly, body_id
SELECT name, always, possibly, body_id
FROM operand_type
WHERE source_id = :source AND kind = 'predicate' AND always IS NOT NULL AND possibly IS NOT NULL
