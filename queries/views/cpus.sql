-- Which CPUs are there, and which model schedules each?
-- Parameters: none.
-- Columns: source, cpu, kind, model, scheduling, issue_width, where.
SELECT s.name AS source, c.name AS cpu, c.kind, m.name AS model, m.kind AS scheduling,
       coalesce(m.issue_width, r.rate) AS issue_width, f.path || ':' || c.line AS "where"
FROM source AS s
JOIN cpu AS c ON c.source_id = s.id
LEFT JOIN model AS m ON m.id = c.model_id
LEFT JOIN issue_rate AS r ON r.source_id = s.id AND r.cpu IN (c.name, '*')
LEFT JOIN file AS f ON f.id = c.file_id
