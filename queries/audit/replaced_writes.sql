-- Which writes that head an instruction's list does a model replace by InstRWs, in a tenth of the
-- signatures or more?
-- Parameters: source (id).
-- Columns: name, model_id.
WITH heads AS MATERIALIZED (
    SELECT DISTINCT ic.class_id, a.signature_id
    FROM instruction AS i
    JOIN instruction_class AS ic ON ic.instruction_id = i.id AND ic.position = 0
    JOIN alternative AS a ON a.instruction_id = i.id
    WHERE i.source_id = :source
)
SELECT c.name, t.model_id
FROM heads AS h
CROSS JOIN timing AS t ON t.class_id = h.class_id AND t.unsupported
CROSS JOIN outcome AS o ON o.signature_id = h.signature_id AND o.model_id = t.model_id
JOIN class AS c ON c.id = h.class_id
WHERE o.rank = 0
GROUP BY c.id, t.model_id
HAVING count(o.override_id) * 10 >= count(*)
