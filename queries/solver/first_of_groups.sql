-- Which alternatives of a source are the first in their group (see alternative.alike_id)?
-- Parameters: source
-- Columns: id
SELECT id
FROM alternative
WHERE instruction_id
    BETWEEN (SELECT min(id) FROM instruction WHERE source_id = :source)
    AND (SELECT max(id) FROM instruction WHERE source_id = :source)
    AND alike_id IS NULL
ORDER BY id
