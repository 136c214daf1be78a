-- Which regular expressions do a source's InstRWs have?
-- Parameters: source (id).
-- Columns: regex.
SELECT DISTINCT r.regex
FROM override AS o
JOIN override_regex AS r ON r.override_id = o.id
WHERE o.source_id = :source
