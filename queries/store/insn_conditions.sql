-- Which distinct C conditions of a source's insns have not been parsed yet?
-- Parameters: source
-- Columns: condition
SELECT condition FROM instruction WHERE source_id = :source AND condition <> ''
EXCEPT
SELECT text FROM condition_tree WHERE source_id = :source
ORDER BY 1
