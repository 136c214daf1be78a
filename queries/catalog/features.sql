-- Which features does a source have, and what does each imply directly?
-- Parameters: source (id).
-- Columns: name, mode, optional, implied (a row for each, or one with null).
SELECT f.name, f.mode, f.optional, implied.name
FROM feature AS f
LEFT JOIN feature_implication AS i ON i.feature_id = f.id
LEFT JOIN feature AS implied ON implied.id = i.implied_id
WHERE f.source_id = :source
