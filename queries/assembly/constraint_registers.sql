-- Which hard registers does each constraint of a GCC port allow?
-- Parameters: source (id).
-- Columns: constraints, mask (hexadecimal).
SELECT constraints, mask FROM constraint_registers WHERE source_id = :source
