-- Which numbers are declared for a class, whatever the model?
-- Parameters: id (of the class).
-- Columns: timing_id.
SELECT id FROM timing WHERE class_id = :id ORDER BY id
