-- Which insns have C code whose output mddb could not fully work out?
-- Parameters: source (id).
-- Columns: name, where. Copies made by iterators count once.
SELECT min(i.name), f.path || ':' || i.line AS "where"
FROM instruction AS i
CROSS JOIN alternative AS a ON a.instruction_id = i.id
CROSS JOIN template AS t ON t.alternative_id = a.id
CROSS JOIN file AS f ON f.id = i.file_id
WHERE i.source_id = :source AND t.mnemonic IS NULL
GROUP BY i.file_id, i.line
ORDER BY min(i.id)
