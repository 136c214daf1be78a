-- Which operands does an instruction use when it acts in a role, such as load?
-- Parameters: id (of the role use).
-- Columns: operand.
SELECT operand FROM role_operand WHERE role_use_id = :id
