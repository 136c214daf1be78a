-- What was each source read from, and by which mddb?
-- Parameters: none.
-- Columns: id, name, kind, origin, tblgen, mddb_version.
SELECT id, name, kind, origin, tblgen, mddb_version FROM source ORDER BY name
