-- Which predicates does this instruction have?
-- Parameters: id.
-- Columns: name.
SELECT name FROM instruction_feature WHERE instruction_id = :id
