-- What is one expression made of? Arguments come before their users.
-- Parameters: expression (id).
-- Columns: id, op, name, value, mode, argument_id (a row for each argument, or one with null).
WITH RECURSIVE part(id) AS (
    SELECT :expression
    UNION
    SELECT a.argument_id FROM part JOIN expression_argument AS a ON a.expression_id = part.id
)
SELECT e.id, e.op, e.name, e.value, e.mode, a.argument_id
FROM part
CROSS JOIN expression AS e ON e.id = part.id
LEFT JOIN expression_argument AS a ON a.expression_id = e.id
ORDER BY e.id, a.position
