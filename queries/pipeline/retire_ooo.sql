-- May this write's result be written back out of order?
-- Parameters: id (of the timing).
-- Columns: retire_ooo, which is null if the source does not say.
SELECT retire_ooo FROM timing WHERE id = :id
