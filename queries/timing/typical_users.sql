-- Which alternatives can get this reservation on a model? The first alternative of each signature
-- comes before all the others, and larger signatures come first.
-- Parameters: id (of the class), model (id).
-- Columns: alternative_id.
SELECT a.id
FROM alternative AS a
WHERE a.signature_id IN (SELECT signature_id FROM outcome WHERE class_id = :id AND model_id = :model)
WINDOW alike AS (PARTITION BY a.signature_id)
ORDER BY a.id > min(a.id) OVER alike, count(*) OVER alike DESC, a.id
