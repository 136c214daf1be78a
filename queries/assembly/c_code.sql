-- How does a GCC port define a name in C?
-- Parameters: source (id), name.
-- Columns: code (JSON).
SELECT code FROM c_code WHERE source_id = :source AND name = :name
