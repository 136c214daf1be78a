-- Which operators do a source's patterns use?
-- Parameters: source (id).
-- Columns: operator.
SELECT DISTINCT o.operator
FROM pattern AS p JOIN pattern_operator AS o ON o.pattern_id = p.id
WHERE p.source_id = :source
