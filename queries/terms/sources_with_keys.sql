-- In which sources could a loose term match? They have the term itself, or all of its words.
-- Parameters: term (in lower case), words (JSON list).
-- Columns: source_id.
SELECT s.id
FROM source AS s
WHERE EXISTS (SELECT 1 FROM search_key WHERE source_id = s.id AND key = :term)
   OR :words <> '[]' AND NOT EXISTS (
       SELECT 1 FROM json_each(:words) AS word
       WHERE NOT EXISTS (SELECT 1 FROM search_key WHERE source_id = s.id AND key = word.value)
   )
