-- Which pseudos stand for a RISC-V vector instruction? An unmasked one comes before its masked twin.
-- Parameters: id.
-- Columns: instruction_id, name, lmul, sew.
SELECT i.id, i.name, p.lmul, p.sew
FROM vector_pseudo AS p
JOIN instruction AS i ON i.id = p.pseudo_id
WHERE p.base_id = :id
ORDER BY i.name
