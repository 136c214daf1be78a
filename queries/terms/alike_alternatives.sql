-- Which groups of a source's alternatives have the same value of an attribute, the same mode and
-- the same classes? An alternative whose value or mode is not constant is in a group by itself, and
-- has null in that column.
-- Parameters: source (id), attribute (its name).
-- Columns: alternative_id, instruction_id, name and alternative (its number) of the group's first;
--          count, value, mode, signature_id, condition (the insn's).
WITH constant(id, value) AS NOT MATERIALIZED (
    SELECT id, value FROM expression WHERE op = 'const_string' AND value <> '*'
)
SELECT min(a.id) AS first, i.id, i.name, a.number, count(*), v.value, m.value, a.signature_id, i.condition
FROM attribute AS t
LEFT JOIN attribute AS mode ON mode.source_id = t.source_id AND mode.name = 'mode'
CROSS JOIN instruction AS i ON i.source_id = t.source_id
CROSS JOIN alternative AS a ON a.instruction_id = i.id
LEFT JOIN attribute_setting AS vs ON vs.alternative_id = a.id AND vs.attribute_id = t.id
LEFT JOIN attribute_setting AS ms ON ms.alternative_id = a.id AND ms.attribute_id = mode.id
LEFT JOIN constant AS v ON v.id = coalesce(vs.value_id, t.default_id)
LEFT JOIN constant AS m ON m.id = coalesce(ms.value_id, mode.default_id)
WHERE t.source_id = :source AND t.name = :attribute
GROUP BY a.signature_id, v.value, m.value, i.condition,
         CASE WHEN v.id IS NULL OR (m.id IS NULL AND mode.id IS NOT NULL) THEN a.id END
ORDER BY first
