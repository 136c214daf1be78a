-- What is the database's SQLite application id, and is the database empty?
-- Parameters: none.
-- Columns: application_id, blank.
SELECT application_id, NOT EXISTS (SELECT 1 FROM main.sqlite_master) AS blank
FROM pragma_application_id
