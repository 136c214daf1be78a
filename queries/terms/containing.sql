-- Which classes and instructions of a source, generic opcodes aside, hold this text in their name?
-- Parameters: source (id), text (in lower case).
-- Columns: id, name, kind.
SELECT id, name, kind FROM class WHERE source_id = :source AND instr(lower(name), :text)
UNION ALL
SELECT id, name, 'instruction' FROM instruction
WHERE source_id = :source AND instr(lower(name), :text) AND NOT generic
ORDER BY 1
