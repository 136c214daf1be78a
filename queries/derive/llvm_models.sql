-- Which models does a source have?
-- Parameters: source (id).
-- Columns: id, kind, issue_width, counts_from_acquire.
SELECT id, kind, issue_width, counts_from_acquire
FROM model
WHERE source_id = :source
ORDER BY id
