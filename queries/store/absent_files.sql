-- Which files were looked for but not found when a source was read?
-- Parameters: source (id).
-- Columns: path, location.
SELECT d.value, s.root || '/' || d.value
FROM source AS s
JOIN source_detail AS d ON d.source_id = s.id AND d.kind = 'absent'
WHERE s.id = :source
