-- How many cycles does this read advance take off, and after which writes? None means all.
-- Parameters: id (of the forwarding).
-- Columns: cycles, where, class_id, addend.
SELECT r.cycles, f.path || ':' || r.line AS "where", p.class_id, p.addend
FROM forwarding AS r
JOIN file AS f ON f.id = r.file_id
LEFT JOIN forwarding_producer AS p ON p.forwarding_id = r.id
WHERE r.id = :id
