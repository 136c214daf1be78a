-- Which writes do a model's read advances name, and by how many cycles is each latency reduced?
-- Parameters: model (id).
-- Columns: write_id, read_id, latency (of the write), cycles, where.
SELECT p.class_id, c.class_id, t.latency, r.cycles + p.addend, f.path || ':' || r.line AS "where"
FROM forwarding AS r
CROSS JOIN forwarding_producer AS p ON p.forwarding_id = r.id
CROSS JOIN forwarding_consumer AS c ON c.forwarding_id = r.id
CROSS JOIN class_model AS m ON m.class_id = p.class_id AND m.model_id = r.model_id
CROSS JOIN timing AS t ON t.id = m.timing_id
CROSS JOIN file AS f ON f.id = r.file_id
WHERE r.source_id = (SELECT source_id FROM model WHERE id = :model)
  AND r.model_id = :model AND r.kind = 'advance'
ORDER BY r.id
