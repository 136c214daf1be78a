-- Which classes and instructions of a source have this text in their name? Generic opcodes are left
-- out.
-- Parameters: source (id), text (in lower case).
-- Columns: id, name, kind.
SELECT id, name, kind FROM class WHERE source_id = :source AND instr(lower(name), :text)
UNION ALL
SELECT id, name, 'instruction' FROM instruction
WHERE source_id = :source AND instr(lower(name), :text) AND NOT generic
ORDER BY 1
