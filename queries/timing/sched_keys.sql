-- What decides the scheduling of each instruction of an LLVM source? The lists are JSON.
-- Parameters: source (id).
-- Columns: alternative_id, name, itinerary_id, classes (ids, as listed), overrides (ids).
WITH matching AS MATERIALIZED (
    SELECT m.instruction_id, json_group_array(o.id) AS overrides
    FROM override AS o
    JOIN override_instruction AS m ON m.override_id = o.id
    WHERE o.source_id = :source
    GROUP BY m.instruction_id
)
SELECT
    a.id,
    i.name,
    i.itinerary_id,
    (
        SELECT json_group_array(class_id)
        FROM (SELECT class_id FROM instruction_class WHERE instruction_id = i.id ORDER BY position)
    ),
    coalesce(matching.overrides, '[]')
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id AND a.number = 0
LEFT JOIN matching ON matching.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY i.id
