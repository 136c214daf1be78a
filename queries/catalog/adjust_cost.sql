-- Which C function is a GCC port's TARGET_SCHED_ADJUST_COST?
-- Parameters: source (id).
-- Columns: name, where.
SELECT c.name, f.path || ':' || c.line
FROM c_function AS c
JOIN file AS f ON f.id = c.file_id
WHERE c.source_id = :source AND c.purpose = 'adjust_cost'
