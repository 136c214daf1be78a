-- Which values do a source's instructions give each attribute? The query relies on a source's ids
-- being consecutive, and on every instruction having an alternative.
-- Parameters: source
-- Columns: attribute_id, value_id
WITH own AS (SELECT min(id) AS first, max(id) AS last FROM instruction WHERE source_id = :source)
SELECT DISTINCT attribute_id, value_id
FROM attribute_setting
WHERE alternative_id
    BETWEEN (SELECT min(id) FROM alternative WHERE instruction_id = (SELECT first FROM own))
    AND (SELECT max(id) FROM alternative WHERE instruction_id = (SELECT last FROM own))
