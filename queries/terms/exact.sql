-- Which classes and instructions, in any source, have exactly this name?
-- Parameters: name.
-- Columns: source_id, id, name, kind.
SELECT s.id, c.id, c.name, c.kind
FROM source AS s CROSS JOIN class AS c ON c.source_id = s.id AND c.name = :name
UNION ALL
SELECT s.id, i.id, i.name, 'instruction'
FROM source AS s CROSS JOIN instruction AS i ON i.source_id = s.id AND i.name = :name
