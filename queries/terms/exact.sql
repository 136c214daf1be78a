-- Which classes and instructions, in any source, have exactly this name?
-- Parameters: name.
-- Columns: source_id, id, name, kind.
SELECT source_id, id, name, kind FROM class WHERE name = :name
UNION ALL
SELECT source_id, id, name, 'instruction' FROM instruction WHERE name = :name
