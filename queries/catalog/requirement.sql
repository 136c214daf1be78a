-- What does an instruction require of a CPU? No row means that the description does not say.
-- Parameters: id.
-- Columns: condition_id.
SELECT condition_id FROM requirement WHERE instruction_id = :id
