-- Which operands of a source's itinerary entries name a bypass, and can each be a def or a use?
-- Parameters: source (id).
-- Columns: model_id, bypass, class, where, whether the operand is a def in some instruction of the
--   class, whether it is a use in some instruction.
WITH shapes AS MATERIALIZED (
    SELECT itinerary_id, max(defs) AS most_defs, min(defs) AS least_defs,
           min(operands) AS least_operands, max(implicit_defs) AS implicit_defs
    FROM instruction
    WHERE source_id = :source AND itinerary_id IS NOT NULL
    GROUP BY itinerary_id
)
SELECT cm.model_id, o.bypass, c.name, f.path || ':' || t.line AS "where",
       o.cycle IS NOT NULL AND (
           o.operand < s.most_defs OR (s.implicit_defs > 0 AND o.operand >= s.least_operands)
       ),
       o.cycle IS NOT NULL AND o.operand >= s.least_defs
FROM shapes AS s
JOIN class AS c ON c.id = s.itinerary_id
JOIN class_model AS cm ON cm.class_id = c.id
JOIN timing AS t ON t.id = cm.timing_id
JOIN file AS f ON f.id = t.file_id
JOIN operand_cycle AS o ON o.timing_id = t.id
WHERE o.bypass IS NOT NULL AND o.bypass <> 'NoBypass'
ORDER BY cm.model_id, t.id, o.operand
