-- Where does an alternative set its attributes?
-- Parameters: alternative
-- Columns: attribute, path, line
SELECT a.name, f.path, s.line
FROM attribute_setting AS s
JOIN attribute AS a ON a.id = s.attribute_id
JOIN file AS f ON f.id = s.file_id
WHERE s.alternative_id = :alternative
