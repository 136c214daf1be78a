-- Which sources could match an inexact term? Their search keys include the term or all its words.
-- Parameters: term (in lower case), words (JSON list, without repeats).
-- Columns: source_id.
SELECT source_id FROM search_key WHERE key = :term
UNION
SELECT k.source_id
FROM json_each(:words) AS word CROSS JOIN search_key AS k ON k.key = word.value
GROUP BY k.source_id
HAVING count(*) = json_array_length(:words)
