-- Which bypasses end at this reservation?
-- Parameters: consumer (class id).
-- Columns: forwarding_id.
SELECT forwarding_id FROM forwarding_consumer WHERE class_id = :consumer ORDER BY 1
