-- Which alternatives of a source might give an attribute one of these values? Alternatives that set
-- it to another constant are excluded. `certain` marks those that set it to one of the values.
-- Parameters: source (id), attribute (its name), values (JSON list, in lower case).
-- Columns: instruction_id, name, alternative (its number), alternative_id, certain.
WITH wanted(value) AS MATERIALIZED (SELECT value FROM json_each(:values))
SELECT i.id, i.name, a.number, a.id, e.op = 'const_string' AND lower(e.value) IN wanted
FROM attribute AS t
CROSS JOIN instruction AS i ON i.source_id = t.source_id
CROSS JOIN alternative AS a ON a.instruction_id = i.id
LEFT JOIN attribute_setting AS s ON s.alternative_id = a.id AND s.attribute_id = t.id
LEFT JOIN expression AS e ON e.id = coalesce(s.value_id, t.default_id)
WHERE t.source_id = :source AND t.name = :attribute
  AND (e.op IS NOT 'const_string' OR lower(e.value) IN wanted OR e.value = '*')
ORDER BY a.id
