-- Which predicates does the model of each CPU of a source list in UnsupportedFeatures?
-- Parameters: source (id).
-- Columns: cpu, predicate.
SELECT c.name, u.name
FROM cpu AS c
CROSS JOIN unsupported_feature AS u ON u.model_id = c.model_id
WHERE c.source_id = :source
