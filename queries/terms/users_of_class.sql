-- Which alternatives can get this class on a model? If model is null, which ones list the class?
-- Parameters: id (of the class), model (id or null).
-- Columns: instruction_id, name, alternative (its number).
WITH reaching(signature_id) AS (
    SELECT signature_id FROM outcome WHERE class_id = :id AND model_id = :model
    UNION
    SELECT o.signature_id
    FROM class AS c
    CROSS JOIN signature AS g ON g.source_id = c.source_id
    CROSS JOIN outcome AS o ON o.signature_id = g.id AND o.model_id = :model
    WHERE c.id = :id AND c.kind IN ('write', 'read') AND o.schedule_id IN (
        SELECT w.schedule_id
        FROM schedule AS s
        JOIN schedule_write AS w ON w.schedule_id = s.id
        LEFT JOIN timing AS t ON t.id = w.timing_id
        WHERE s.model_id = :model AND :id IN (w.class_id, t.class_id)
        UNION
        SELECT r.schedule_id
        FROM schedule AS s JOIN schedule_read AS r ON r.schedule_id = s.id
        WHERE s.model_id = :model AND r.class_id = :id
    )
)
SELECT i.id, i.name, a.number
FROM reaching
CROSS JOIN alternative AS a ON a.signature_id = reaching.signature_id
CROSS JOIN instruction AS i ON i.id = a.instruction_id
UNION
SELECT i.id, i.name, 0
FROM class AS c
CROSS JOIN instruction AS i ON i.source_id = c.source_id
WHERE :model IS NULL AND c.id = :id AND (
    i.itinerary_id = :id
    OR EXISTS (SELECT 1 FROM instruction_class WHERE instruction_id = i.id AND class_id = :id)
)
ORDER BY 1, 3
