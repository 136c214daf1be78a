-- Which writes, reads and itinerary classes does no instruction use, on any model?
-- Parameters: source (id).
-- Columns: name, kind, form, path, line, model_id, whether another unused class lists it.
WITH RECURSIVE
link AS MATERIALIZED (
    SELECT c.id AS class_id, m.member_id
    FROM class AS c
    JOIN class_case AS k ON k.class_id = c.id
    JOIN class_case_member AS m ON m.class_case_id = k.id
    WHERE c.source_id = :source
    UNION
    SELECT c.id, a.target_id
    FROM class AS c
    JOIN alias AS a ON a.class_id = c.id
    WHERE c.source_id = :source
),
used(id) AS (
    SELECT ic.class_id
    FROM instruction AS i
    JOIN instruction_class AS ic ON ic.instruction_id = i.id
    WHERE i.source_id = :source
    UNION
    SELECT itinerary_id FROM instruction WHERE source_id = :source AND itinerary_id IS NOT NULL
    UNION
    SELECT oc.class_id
    FROM override AS o
    JOIN override_class AS oc ON oc.override_id = o.id
    WHERE o.source_id = :source
    UNION
    SELECT link.member_id FROM used JOIN link ON link.class_id = used.id
)
SELECT c.name, c.kind, c.form, f.path, c.line, c.model_id,
       c.id IN (SELECT member_id FROM link)
FROM class AS c
JOIN file AS f ON f.id = c.file_id
WHERE c.source_id = :source AND c.id NOT IN used
ORDER BY f.path, c.line, c.name
