-- Where on this machine was each file read from?
-- Parameters: none.
-- Columns: source, path, location (null for a snapshot from git or a file that was never opened).
SELECT s.name, f.path, f.location
FROM file AS f JOIN source AS s ON s.id = f.source_id
