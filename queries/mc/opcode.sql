-- Which instruction has this name?
-- Parameters: source (id), name.
-- Columns: id, opcode, defs, flags (parted by commas), asm.
SELECT i.id, i.opcode, i.defs,
       (SELECT group_concat(flag) FROM instruction_flag WHERE instruction_id = i.id),
       (SELECT asm FROM alternative WHERE instruction_id = i.id)
FROM instruction AS i
WHERE i.source_id = :source AND i.name = :name
