-- Which warnings did the reader of a source give? For an excerpt, the first row is not a warning
-- but a count of the lines understood.
-- Parameters: source (id).
-- Columns: value, is_tally.
SELECT d.value, s.kind = 'excerpt' AND d.position = 0 AS is_tally
FROM source AS s
JOIN source_detail AS d ON d.source_id = s.id
WHERE s.id = :source AND d.kind = 'warning'
ORDER BY d.position
