-- Which expressions of a source hold C or C++ that has not been parsed yet? This includes a named
-- `ior`, which is an LLVM predicate that keeps its C++ text.
-- Parameters: source (id), unknown (the text of a value that a partial source does not show).
-- Columns: id, text, layer.
SELECT id, coalesce(value, ''), layer
FROM expression
WHERE source_id = :source AND tree_id IS NULL AND value IS NOT :unknown
    AND (op IN ('match_test', 'symbol_ref') OR (op = 'ior' AND name IS NOT NULL))
ORDER BY id
