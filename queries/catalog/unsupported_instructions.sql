-- Which instructions have a predicate that one of a source's models lists in UnsupportedFeatures?
-- Parameters: source (id).
-- Columns: predicate, instruction_id.
SELECT p.name, p.instruction_id
FROM instruction AS i
CROSS JOIN instruction_feature AS p ON p.instruction_id = i.id
WHERE i.source_id = :source AND +p.name IN (
    SELECT u.name
    FROM model AS m
    CROSS JOIN unsupported_feature AS u ON u.model_id = m.id
    WHERE m.source_id = :source
)
