-- What are a GCC port's hard registers called? The name that GCC prints comes first.
-- Parameters: source (id).
-- Columns: name, number, count.
SELECT name, number, count FROM register_name WHERE source_id = :source ORDER BY position
