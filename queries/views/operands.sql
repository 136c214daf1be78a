-- Which operands does each instruction have?
-- Parameters: none.
-- Columns: source, instruction, number, name, role, type, reg_class, predicate, constraints,
--   tied_to, where.
SELECT s.name AS source, i.name AS instruction, o.number, o.name, o.role, o.type, o.reg_class,
       o.predicate, o.constraints, o.tied_to, f.path || ':' || i.line AS "where"
FROM source AS s
JOIN instruction AS i ON i.source_id = s.id
JOIN operand AS o ON o.instruction_id = i.id
JOIN file AS f ON f.id = i.file_id
