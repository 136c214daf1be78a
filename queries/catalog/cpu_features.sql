-- Which features does each CPU of a source list? A CPU without rows does not say.
-- Parameters: source (id).
-- Columns: cpu, feature (a row for each, or one with null).
SELECT s.cpu, f.name
FROM feature_set AS s
LEFT JOIN feature_set_member AS m ON m.feature_set_id = s.id
LEFT JOIN feature AS f ON f.id = m.feature_id
WHERE s.source_id = :source
