-- Does a source have any pattern that selects an instruction?
-- Parameters: source (id).
-- Columns: id (of one such pattern).
SELECT id FROM pattern
WHERE source_id = :source AND kind IN ('define_insn', 'instruction', 'pat')
LIMIT 1
