-- What is each opcode called?
-- Parameters: source (id).
-- Columns: opcode, name.
SELECT opcode, name FROM instruction WHERE source_id = :source
