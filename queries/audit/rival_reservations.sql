-- Which reservations can one alternative get on one model, depending on its operands?
-- Parameters: source (id).
-- Columns: two class ids, the lower first.
SELECT DISTINCT earlier.class_id, later.class_id
FROM signature AS s
JOIN outcome AS earlier ON earlier.signature_id = s.id AND earlier.condition_id IS NOT NULL
JOIN outcome AS later
  ON later.signature_id = s.id AND later.model_id = earlier.model_id AND later.rank > earlier.rank
WHERE s.source_id = :source AND later.class_id IS NOT NULL
