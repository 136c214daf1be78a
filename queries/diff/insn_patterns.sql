-- What is the RTL of each define_insn of a source?
-- Parameters: source (id).
-- Columns: text.
SELECT text FROM pattern WHERE source_id = :source AND kind = 'define_insn' ORDER BY id
