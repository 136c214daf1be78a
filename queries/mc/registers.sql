-- Which registers does an LLVM source have?
-- Parameters: source (id).
-- Columns: number, name, constant, units (parted by commas), asm_names (parted by newlines).
SELECT r.number, r.name, r.constant,
       (SELECT group_concat(unit) FROM mc_register_unit WHERE mc_register_id = r.id),
       (SELECT group_concat(name, char(10)) FROM mc_register_name WHERE mc_register_id = r.id)
FROM mc_register AS r
WHERE r.source_id = :source
