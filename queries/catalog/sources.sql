-- Which sources are there?
-- Parameters: none.
-- Columns: id, name, compiler, kind, partial, root, format, cpus (a count).
SELECT s.id, s.name, s.compiler, s.kind, s.partial, s.root, s.format,
       (SELECT count(*) FROM cpu WHERE cpu.source_id = s.id)
FROM source AS s
ORDER BY s.name
