-- Where is each InstRW and ItinRW?
-- Parameters: source (id).
-- Columns: id, where.
SELECT o.id, f.path || ':' || o.line
FROM override AS o
JOIN file AS f ON f.id = o.file_id
WHERE o.source_id = :source
