-- What are these instructions called?
-- Parameters: ids (JSON list).
-- Columns: name.
SELECT name FROM instruction WHERE id IN (SELECT value FROM json_each(:ids))
