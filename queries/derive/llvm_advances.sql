-- Which reads of a source have an advance, in the compiler's order?
-- Parameters: source (id).
-- Columns: class_id, id, model_id, unsupported.
SELECT c.class_id, f.id, f.model_id, f.unsupported
FROM forwarding AS f
JOIN forwarding_consumer AS c ON c.forwarding_id = f.id
WHERE f.source_id = :source
ORDER BY f.id
