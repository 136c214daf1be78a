-- What is a source called, and which folder are its paths relative to?
-- Parameters: source (id).
-- Columns: name, root.
SELECT name, root FROM source WHERE id = :source
