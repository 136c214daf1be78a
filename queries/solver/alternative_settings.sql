-- Which alternatives does a source have, and which attributes do they set? The settings are JSON.
-- Parameters: source
-- Columns: id, number, settings (attribute_id, value_id)
SELECT
    a.id,
    a.number,
    (
        SELECT json_group_array(json_array(s.attribute_id, s.value_id))
        FROM attribute_setting AS s
        WHERE s.alternative_id = a.id
    )
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY a.id
