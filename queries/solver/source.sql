-- What is a source called, and is it only part of a description?
-- Parameters: source
-- Columns: name, partial
SELECT name, partial FROM source WHERE id = :source
