-- Which instructions of a source have one of these flags or operand tables?
-- Parameters: source (id), property (flag or operand_table), values (JSON list, in lower case).
-- Columns: id, name.
SELECT i.id, i.name
FROM instruction AS i
WHERE i.source_id = :source
  AND CASE :property
      WHEN 'flag' THEN EXISTS (
          SELECT 1 FROM instruction_flag
          WHERE instruction_id = i.id AND lower(flag) IN (SELECT value FROM json_each(:values))
      )
      ELSE lower(i.operand_table) IN (SELECT value FROM json_each(:values))
      END
ORDER BY i.id
