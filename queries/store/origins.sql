-- What was each source read from, and by which mddb?
-- Parameters: none.
-- Columns: id, name, origin, tblgen, mddb_version, format.
SELECT id, name, origin, tblgen, mddb_version, format FROM source ORDER BY name
