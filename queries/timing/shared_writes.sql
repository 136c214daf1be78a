-- Which writes does more than one InstRW, ItinRW or SchedAlias of a model substitute for others?
-- Parameters: source (id), model (id).
-- Columns: class (id).
SELECT class_id
FROM (
    SELECT DISTINCT l.class_id, o.file_id, o.line
    FROM override AS o JOIN override_class AS l ON l.override_id = o.id
    WHERE o.source_id = :source AND o.model_id = :model
    UNION ALL
    SELECT a.target_id, a.file_id, a.line
    FROM class AS c JOIN alias AS a ON a.class_id = c.id
    WHERE c.source_id = :source AND a.model_id = :model
)
GROUP BY class_id
HAVING count(*) > 1
