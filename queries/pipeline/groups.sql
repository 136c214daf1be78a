-- Must this write begin or end a dispatch group?
-- Parameters: id (of the timing).
-- Columns: begin_group, end_group.
SELECT begin_group, end_group FROM timing WHERE id = :id
