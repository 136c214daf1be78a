-- Which timings are declared for a class, on any model?
-- Parameters: id (of the class).
-- Columns: timing_id.
SELECT id FROM timing WHERE class_id = :id ORDER BY id
