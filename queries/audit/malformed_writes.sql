-- Which writes have lists of resources and cycles that tblgen would refuse?
-- Parameters: source (id).
-- Columns: name, model_id, model, where, used (whether any instruction resolves to it).
WITH used AS (
    SELECT w.timing_id
    FROM signature AS s
    JOIN outcome AS o ON o.signature_id = s.id
    JOIN schedule_write AS w ON w.schedule_id = o.schedule_id
    WHERE s.source_id = :source
      AND EXISTS (SELECT 1 FROM alternative AS a WHERE a.signature_id = s.id)
)
SELECT c.name, m.id, m.name, f.path || ':' || t.line AS "where", t.id IN used
FROM timing AS t
JOIN class AS c ON c.id = t.class_id
JOIN model AS m ON m.id = t.model_id
JOIN file AS f ON f.id = t.file_id
WHERE t.source_id = :source AND t.kind = 'write' AND (
    t.alternatives IS NULL
    OR EXISTS (SELECT 1 FROM unit_use WHERE timing_id = t.id AND (cycle < 0 OR cycles < 0))
)
