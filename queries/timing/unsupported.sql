-- Where does a model mark this write, or the target of its alias, as Unsupported?
-- Parameters: id (of the class), model (id).
-- Columns: name, where.
SELECT c.name, f.path || ':' || t.line AS "where"
FROM timing AS t
JOIN class AS c ON c.id = t.class_id
JOIN file AS f ON f.id = t.file_id
WHERE t.class_id IN (SELECT :id UNION SELECT target_id FROM alias WHERE class_id = :id)
  AND t.model_id = :model AND t.unsupported
