-- Which read does this advance belong to?
-- Parameters: id (of the forwarding).
-- Columns: class_id.
SELECT class_id FROM forwarding_consumer WHERE forwarding_id = :id
