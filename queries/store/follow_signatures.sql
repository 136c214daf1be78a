-- Copy to each alternative of a source the signature of the alternative that its alike_id names.
-- Parameters: source (id).
-- Columns: none.
UPDATE alternative AS a
SET signature_id = (SELECT signature_id FROM alternative WHERE id = a.alike_id)
WHERE instruction_id
    BETWEEN (SELECT min(id) FROM instruction WHERE source_id = :source)
    AND (SELECT max(id) FROM instruction WHERE source_id = :source)
    AND alike_id IS NOT NULL
    AND signature_id IS NOT (SELECT signature_id FROM alternative WHERE id = a.alike_id)
