-- Which exclusion, presence and absence sets does a source have? Pattern 0 is a set's first list.
-- Parameters: source (id).
-- Columns: id, kind, path, line, pattern, unit.
SELECT r.id, r.kind, f.path, r.line, m.pattern, u.name AS unit
FROM unit_rule AS r
JOIN file AS f ON f.id = r.file_id
JOIN unit_rule_member AS m ON m.unit_rule_id = r.id
JOIN unit AS u ON u.id = m.unit_id
WHERE r.source_id = :source
ORDER BY r.id, m.pattern, u.id
