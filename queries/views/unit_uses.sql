-- Which units does a reservation or write hold in each alternative, and in which cycles?
-- Parameters: none.
-- Columns: source, model (null for GCC), class, alternative, unit, cycle, cycles, where.
SELECT s.name AS source, m.name AS model, c.name AS class, uu.alternative, u.name AS unit,
       uu.cycle, uu.cycles, f.path || ':' || t.line AS "where"
FROM source AS s
JOIN timing AS t ON t.source_id = s.id
JOIN unit_use AS uu ON uu.timing_id = t.id
JOIN unit AS u ON u.id = uu.unit_id
JOIN file AS f ON f.id = t.file_id
LEFT JOIN class AS c ON c.id = t.class_id
LEFT JOIN model AS m ON m.id = t.model_id
