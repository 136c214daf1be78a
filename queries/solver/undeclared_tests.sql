-- Which eq_attr tests of a source name an attribute that the source does not declare?
-- Parameters: source
-- Columns: name, value
SELECT name, value
FROM expression
WHERE source_id = :source AND op = 'eq_attr' AND name NOT IN ('', 'alternative')
    AND name NOT IN (SELECT name FROM attribute WHERE source_id = :source)
ORDER BY id
