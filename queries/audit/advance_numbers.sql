-- What are the fields of a read advance? The result is for comparing two definitions.
-- Parameters: id (of the forwarding).
-- Columns: cycles, unsupported, valid writes.
SELECT f.cycles, f.unsupported,
       (SELECT group_concat(class_id || ' ' || addend) FROM forwarding_producer
        WHERE forwarding_id = f.id)
FROM forwarding AS f
WHERE f.id = :id
