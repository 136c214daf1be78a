-- Which program does this file belong to, and does it hold anything?
-- Parameters: none.
-- Columns: application_id, blank.
SELECT application_id, NOT EXISTS (SELECT 1 FROM main.sqlite_master) AS blank
FROM pragma_application_id
