-- What does each InstRW and ItinRW of a source apply to, in the compiler's order?
-- Parameters: source (id).
-- Columns: id, model_id, instructions, itinerary_classes (JSON lists of ids).
SELECT o.id, o.model_id,
       (SELECT json_group_array(instruction_id) FROM override_instruction WHERE override_id = o.id),
       (SELECT json_group_array(class_id) FROM override_itinerary WHERE override_id = o.id)
FROM override AS o
WHERE o.source_id = :source
ORDER BY o.id
