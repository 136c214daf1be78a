-- Which reservations does a GCC model have, and which of them are the producer of some bypass?
-- Parameters: model (id).
-- Columns: class_id, name, has_bypass.
SELECT c.id, c.name, EXISTS (SELECT 1 FROM forwarding_producer AS p WHERE p.class_id = c.id)
FROM class_model AS m
JOIN class AS c ON c.id = m.class_id
WHERE m.model_id = :model
ORDER BY c.id
