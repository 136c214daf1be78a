-- Which other names do the CPUs of a source have?
-- Parameters: source (id).
-- Columns: name, cpu.
SELECT name, cpu FROM cpu_alias WHERE source_id = :source ORDER BY name
