-- How many alternatives does a source have, and how many can get a class on this model?
-- Parameters: source (id), model (id).
-- Columns: alternatives, covered.
SELECT count(*), count(*) FILTER (WHERE EXISTS (
    SELECT 1 FROM outcome AS o
    WHERE o.signature_id = s.id AND o.model_id = :model AND o.class_id IS NOT NULL
))
FROM signature AS s
JOIN alternative AS a ON a.signature_id = s.id
WHERE s.source_id = :source
