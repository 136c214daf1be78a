-- Which classes does an LLVM instruction's own definition name?
-- Parameters: id (of the instruction).
-- Columns: class_id, kind.
SELECT id, kind
FROM class
WHERE id IN (
    SELECT class_id FROM instruction_class WHERE instruction_id = :id
    UNION
    SELECT itinerary_id FROM instruction WHERE id = :id
)
