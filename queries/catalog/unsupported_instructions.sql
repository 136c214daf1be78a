-- Which instructions have a predicate that a CPU's model lists in UnsupportedFeatures?
-- Parameters: source (id), cpu (name).
-- Columns: instruction_id.
SELECT p.instruction_id
FROM cpu AS c
CROSS JOIN instruction AS i ON i.source_id = c.source_id
CROSS JOIN instruction_feature AS p ON p.instruction_id = i.id
CROSS JOIN unsupported_feature AS u ON u.model_id = c.model_id AND u.name = p.name
WHERE c.source_id = :source AND c.name = :cpu
  AND EXISTS (SELECT 1 FROM unsupported_feature WHERE model_id = c.model_id)
