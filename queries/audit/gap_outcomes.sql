-- Which signatures can fail to match any reservation on a model, and which reservations are tried
-- before that happens?
-- Parameters: source (id).
-- Columns: signature_id, model_id, class ids (JSON).
SELECT gap.signature_id, gap.model_id, (
    SELECT json_group_array(o.class_id)
    FROM outcome AS o
    WHERE o.signature_id = gap.signature_id AND o.model_id = gap.model_id AND o.rank < gap.rank
)
FROM signature AS s
JOIN outcome AS gap ON gap.signature_id = s.id
JOIN model AS m ON m.id = gap.model_id
WHERE s.source_id = :source AND gap.class_id IS NULL AND m.kind != 'none'
