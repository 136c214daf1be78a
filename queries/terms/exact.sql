-- Which classes and instructions, in any source, have exactly this name?
-- Parameters: name.
-- Columns: source_id, id, name, kind.
SELECT source_id, id, name, kind FROM class
-- GCC keeps a stray blank at the end of a reservation's name, which nobody would type.
WHERE name >= :name AND name < :name || '!' AND rtrim(name, ' ' || char(9)) = :name
UNION ALL
SELECT source_id, id, name, 'instruction' FROM instruction WHERE name = :name
