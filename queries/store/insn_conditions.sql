-- Which different C conditions of a source's insns have no tree yet?
-- Parameters: source
-- Columns: condition
SELECT condition FROM instruction WHERE source_id = :source AND condition <> ''
EXCEPT
SELECT text FROM condition_tree WHERE source_id = :source
ORDER BY 1
