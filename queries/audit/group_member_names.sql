-- Which resources make up each group?
-- Parameters: source (id).
-- Columns: name of the group, name of a member.
SELECT u.name, member.name
FROM unit AS u
JOIN unit_member AS m ON m.unit_id = u.id
JOIN unit AS member ON member.id = m.member_id
WHERE u.source_id = :source
