-- What share of a source's alternatives can get a class, on each of these models?
-- Parameters: source (id), models (JSON ids).
-- Columns: model_id, share (null if the source has no alternatives).
WITH sized AS MATERIALIZED (
    SELECT s.id, count(*) AS alternatives
    FROM signature AS s
    JOIN alternative AS a ON a.signature_id = s.id
    WHERE s.source_id = :source
    GROUP BY s.id
)
SELECT wanted.value, (
    SELECT total(alternatives) FILTER (WHERE EXISTS (
        SELECT 1 FROM outcome AS o
        WHERE o.signature_id = sized.id AND o.model_id = wanted.value AND o.class_id IS NOT NULL
    )) / sum(alternatives)
    FROM sized
)
FROM json_each(:models) AS wanted
