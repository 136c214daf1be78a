-- Which value does each -mtune name give this attribute?
-- Parameters: source, attribute
-- Columns: name, value, file_id, line
SELECT name, value, file_id, line
FROM tune_name
WHERE source_id = :source AND attribute = :attribute
ORDER BY id
