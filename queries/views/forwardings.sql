-- Which pairs have a define_bypass or a read advance? An advance with a null producer applies to
-- every producer.
-- Parameters: none.
-- Columns: source, model (null for GCC), kind, producer, consumer, cycles, guard, where.
SELECT s.name AS source, m.name AS model, r.kind, p.name AS producer, c.name AS consumer,
       r.cycles + coalesce(fp.addend, 0) AS cycles, r.guard, f.path || ':' || r.line AS "where"
FROM source AS s
JOIN forwarding AS r ON r.source_id = s.id
JOIN forwarding_consumer AS fc ON fc.forwarding_id = r.id
JOIN class AS c ON c.id = fc.class_id
JOIN file AS f ON f.id = r.file_id
LEFT JOIN forwarding_producer AS fp ON fp.forwarding_id = r.id
LEFT JOIN class AS p ON p.id = fp.class_id
LEFT JOIN model AS m ON m.id = r.model_id
