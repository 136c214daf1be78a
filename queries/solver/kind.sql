-- From what kind of input was a source read?
-- Parameters: source (id).
-- Columns: kind.
SELECT kind FROM source WHERE id = :source
