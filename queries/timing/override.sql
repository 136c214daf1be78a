-- What does this InstRW or ItinRW list?
-- Parameters: id.
-- Columns: kind, where, class (a row for each).
SELECT o.kind, f.path || ':' || o.line AS "where", c.name AS class
FROM override AS o
JOIN file AS f ON f.id = o.file_id
LEFT JOIN override_class AS l ON l.override_id = o.id
LEFT JOIN class AS c ON c.id = l.class_id
WHERE o.id = :id
ORDER BY l.position
