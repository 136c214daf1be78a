-- Which alternatives of a source have this mnemonic?
-- Parameters: source (id), name (in lower case).
-- Columns: instruction_id, name, alternative (its number).
SELECT DISTINCT i.id, i.name, a.number
FROM mnemonic AS m
CROSS JOIN alternative AS a ON a.id = m.alternative_id
CROSS JOIN instruction AS i ON i.id = a.instruction_id
WHERE m.name = :name AND i.source_id = :source AND NOT i.generic
ORDER BY a.id
