-- Which dependence-breaking idioms does a model declare?
-- Parameters: model (id).
-- Columns: instruction_id, condition_id, zero, uses (parted by commas).
SELECT o.instruction_id, i.condition_id, i.zero,
       (SELECT group_concat(number) FROM idiom_use WHERE idiom_id = i.id)
FROM idiom AS i
JOIN idiom_instruction AS o ON o.idiom_id = i.id
WHERE i.model_id = :model
ORDER BY i.id
