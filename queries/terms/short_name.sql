-- Which classes of a source have this name without their prefix, as ld is for WriteLD?
-- Parameters: source (id), name (in lower case).
-- Columns: id, name, kind.
SELECT c.id, c.name, c.kind
FROM short_name AS n CROSS JOIN class AS c ON c.id = n.class_id
WHERE n.name = :name AND c.source_id = :source
ORDER BY c.id
