-- What is a source called, is it only part of a description, and what was it read from?
-- Parameters: source
-- Columns: name, partial, kind
SELECT name, partial, kind FROM source WHERE id = :source
