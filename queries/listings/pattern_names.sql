-- What are a source's patterns called?
-- Parameters: source (id).
-- Columns: name.
SELECT DISTINCT name FROM pattern WHERE source_id = :source AND name IS NOT NULL
