-- Which names can a term match in a source?
-- Parameters: source (id).
-- Columns: name, whole (1 if it matches only as a whole, 0 if also by its words), of_class.
SELECT name, 0, 1 FROM class WHERE source_id = :source
UNION ALL
SELECT name, 0, 0 FROM instruction WHERE source_id = :source AND NOT generic
UNION ALL
SELECT DISTINCT m.name, 1, 0
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN mnemonic AS m ON m.alternative_id = a.id
WHERE i.source_id = :source
UNION ALL
SELECT DISTINCT m.name, 1, 0
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN mnemonic_alias AS m ON m.alternative_id = a.id
WHERE i.source_id = :source
UNION ALL
SELECT DISTINCT v.value, 1, 0
FROM attribute AS a
JOIN attribute_value AS v ON v.attribute_id = a.id
WHERE a.source_id = :source AND a.name = 'type'
UNION ALL
SELECT DISTINCT a.value, 1, 1
FROM class AS c
JOIN class_attribute AS a ON a.class_id = c.id AND a.attribute = 'type'
WHERE c.source_id = :source
UNION ALL
SELECT DISTINCT role, 1, 0 FROM role_use WHERE source_id = :source
