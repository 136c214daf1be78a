-- Which patterns of a source have this kind, operator and type? With names, a pattern must have one
-- of them, or select an instruction that does.
-- An operator also matches inside the fragments that a pattern uses. If the operator has its own
-- type, that type must match. Otherwise the type may be anywhere in the pattern.
-- Parameters: source (id); kind, op, type, names (JSON list), each null for any.
-- Columns: kind, name, name_inferred, pattern, result, condition, instructions (JSON),
--   operands (JSON), where.
WITH RECURSIVE
fragment_operator(fragment, operator) AS MATERIALIZED (
    SELECT p.name, o.operator
    FROM pattern AS p JOIN pattern_operator AS o ON o.pattern_id = p.id
    WHERE :op IS NOT NULL AND p.source_id = :source AND p.kind = 'fragment'
),
reaching(operator) AS (
    SELECT :op
    UNION
    SELECT lower(:op) FROM source WHERE id = :source AND compiler = 'gcc'
    UNION
    SELECT fragment FROM reaching JOIN fragment_operator USING (operator)
),
named(name) AS MATERIALIZED (SELECT value FROM json_each(:names))
SELECT p.kind, p.name, p.name_inferred, p.text, p.result, p.condition,
       (SELECT json_group_array(name) FROM pattern_instruction WHERE pattern_id = p.id),
       (SELECT json_group_object(name, type) FROM pattern_operand WHERE pattern_id = p.id),
       f.path || ':' || p.line AS "where"
FROM pattern AS p
JOIN file AS f ON f.id = p.file_id
WHERE p.source_id = :source
  AND (:kind IS NULL OR p.kind = :kind)
  AND (:names IS NULL OR p.name IN named OR EXISTS (
      SELECT 1 FROM pattern_instruction WHERE pattern_id = p.id AND +name IN named
  ))
  AND (:op IS NULL OR EXISTS (
      SELECT 1 FROM pattern_operator AS o
      WHERE o.pattern_id = p.id AND o.operator IN reaching
        AND (:type IS NULL OR o.type IS NULL OR o.type = :type COLLATE NOCASE)
  ))
  AND (:type IS NULL OR EXISTS (
      SELECT 1 FROM pattern_type WHERE pattern_id = p.id AND type = :type COLLATE NOCASE
  ))
ORDER BY p.id
