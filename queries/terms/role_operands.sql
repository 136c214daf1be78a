-- Which operands take part when an instruction plays a role?
-- Parameters: id (of the role use).
-- Columns: operand.
SELECT operand FROM role_operand WHERE role_use_id = :id
