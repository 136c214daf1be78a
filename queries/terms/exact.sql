-- Which classes and instructions, in any source, have exactly this name?
-- Parameters: name.
-- Columns: source_id, id, name, kind.
SELECT source_id, id, name, kind FROM class
-- Also match a name with a trailing space, since GCC keeps such a space in a reservation's name.
WHERE name >= :name AND name < :name || '!' AND rtrim(name, ' ' || char(9)) = :name
UNION ALL
SELECT source_id, id, name, 'instruction' FROM instruction WHERE name = :name
