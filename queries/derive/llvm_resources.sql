-- Which resources and groups does each model of a source have?
-- Parameters: source (id).
-- Columns: model_id, name, kind, count, super, members (a JSON list of names).
SELECT um.model_id, u.name, u.kind, u.count, s.name,
       (SELECT json_group_array(part.name)
        FROM unit_member AS m
        JOIN unit AS part ON part.id = m.member_id
        WHERE m.unit_id = u.id)
FROM unit AS u
JOIN unit_model AS um ON um.unit_id = u.id
LEFT JOIN unit AS s ON s.id = u.super_id
WHERE u.source_id = :source AND u.kind <> 'unit'
ORDER BY u.id
