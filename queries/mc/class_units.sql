-- Which units do the registers of a register class have?
-- Parameters: source (id), name.
-- Columns: unit.
SELECT DISTINCT u.unit
FROM mc_register AS r
CROSS JOIN mc_register_class AS c ON c.mc_register_id = r.id AND c.name = :name
CROSS JOIN mc_register_unit AS u ON u.mc_register_id = r.id
WHERE r.source_id = :source
