-- What is a reservation's condition?
-- Parameters: id (of the class).
-- Columns: expression_id (null for other classes).
SELECT condition_id FROM class WHERE id = :id
