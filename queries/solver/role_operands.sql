-- Which kinds of operand must an alternative have to act in each of its roles? The list is JSON.
-- Parameters: source
-- Columns: id, alternative_id, operands (operand, kinds, code)
SELECT
    u.id,
    u.alternative_id,
    (
        SELECT json_group_array(json_array(o.operand, o.kinds, o.code))
        FROM role_operand AS o
        WHERE o.role_use_id = u.id AND o.kinds IS NOT NULL
    )
FROM role_use AS u
WHERE u.source_id = :source
ORDER BY u.id
