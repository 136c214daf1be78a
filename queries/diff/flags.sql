-- Which flags does an LLVM instruction have?
-- Parameters: id.
-- Columns: flag.
SELECT flag FROM instruction_flag WHERE instruction_id = :id
