-- Which classes does a write or read refer to directly on a model? Aliases come first.
-- Parameters: id (of the class), model (id).
-- Columns: how, class_id, where.
SELECT 'is an alias of', a.target_id, f.path || ':' || a.line AS "where"
FROM alias AS a JOIN file AS f ON f.id = a.file_id
WHERE a.class_id = :id AND coalesce(a.model_id, :model) = :model
UNION ALL
SELECT CASE c.form WHEN 'variant' THEN 'selects' ELSE 'is a sequence with' END,
       m.member_id, f.path || ':' || k.line AS "where"
FROM class AS c
JOIN class_case AS k ON k.class_id = c.id
JOIN class_case_member AS m ON m.class_case_id = k.id
JOIN file AS f ON f.id = k.file_id
WHERE c.id = :id
