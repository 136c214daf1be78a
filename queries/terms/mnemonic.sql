-- Which alternatives of a source have this mnemonic, as their own or as an alias?
-- Parameters: source (id), name (in lower case).
-- Columns: instruction_id, name, alternative (its number).
SELECT DISTINCT i.id, i.name, a.number
FROM (SELECT alternative_id FROM mnemonic WHERE name = :name
      UNION ALL
      SELECT alternative_id FROM mnemonic_alias WHERE name = :name) AS m
CROSS JOIN alternative AS a ON a.id = m.alternative_id
CROSS JOIN instruction AS i ON i.id = a.instruction_id
WHERE i.source_id = :source AND NOT i.generic
ORDER BY a.id
