-- Does a schedule begin or end an issue group?
-- Parameters: id.
-- Columns: text (begin, end, both or neither).
SELECT trim(iif(begin_group, 'begin ', '') || iif(end_group, 'end', '')) FROM schedule WHERE id = :id
