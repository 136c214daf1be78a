-- Which classes can each instruction get on each model? The first whose condition holds wins.
-- Parameters: none.
-- Columns: source, model, instruction, alternative, rank, conditional, class, latency (null for
--   an itinerary), uops, throughput (machine models only), where (of the instruction).
SELECT s.name AS source, m.name AS model, i.name AS instruction, a.number AS alternative, o.rank,
       o.condition_id IS NOT NULL AS conditional, c.name AS class,
       CASE WHEN o.timing_id IS NULL THEN d.latency ELSE t.latency END AS latency,
       coalesce(t.uops, d.uops) AS uops, d.throughput, f.path || ':' || i.line AS "where"
FROM source AS s
JOIN instruction AS i ON i.source_id = s.id
JOIN alternative AS a ON a.instruction_id = i.id
JOIN outcome AS o ON o.signature_id = a.signature_id
JOIN model AS m ON m.id = o.model_id
JOIN file AS f ON f.id = i.file_id
LEFT JOIN class AS c ON c.id = o.class_id
LEFT JOIN timing AS t ON t.id = o.timing_id
LEFT JOIN schedule AS d ON d.id = o.schedule_id
