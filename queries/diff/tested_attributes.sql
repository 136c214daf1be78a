-- Which attributes does a reservation's condition test?
-- Parameters: id (of the class).
-- Columns: attribute.
SELECT DISTINCT attribute FROM class_attribute WHERE class_id = :id
