-- Which units are never used, either directly, through a group, or as another unit's Super?
-- Parameters: source (id).
-- Columns: name, path, line.
WITH RECURSIVE
named(id) AS (
    SELECT uu.unit_id
    FROM timing AS t
    JOIN unit_use AS uu ON uu.timing_id = t.id
    WHERE t.source_id = :source
    UNION
    SELECT su.unit_id
    FROM timing AS t
    JOIN stage ON stage.timing_id = t.id
    JOIN stage_unit AS su ON su.stage_id = stage.id
    WHERE t.source_id = :source
    UNION
    SELECT m.unit_id
    FROM unit_rule AS r
    JOIN unit_rule_member AS m ON m.unit_rule_id = r.id
    WHERE r.source_id = :source
    UNION
    SELECT m.member_id FROM named JOIN unit_member AS m ON m.unit_id = named.id
    UNION
    SELECT u.super_id FROM named JOIN unit AS u ON u.id = named.id WHERE u.super_id IS NOT NULL
)
SELECT u.name, f.path, u.line
FROM unit AS u
JOIN file AS f ON f.id = u.file_id
WHERE u.source_id = :source AND u.id NOT IN named
  -- A write that takes a group's member is charged to the group as well.
  AND NOT EXISTS (SELECT 1 FROM unit_member WHERE unit_id = u.id AND member_id IN named)
ORDER BY f.path, u.line, u.name
