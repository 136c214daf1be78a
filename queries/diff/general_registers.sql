-- Which hard registers does the constraint `r` allow?
-- Parameters: source (id).
-- Columns: mask (hexadecimal).
SELECT mask FROM constraint_registers WHERE source_id = :source AND constraints = 'r'
