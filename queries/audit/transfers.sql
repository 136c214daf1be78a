-- Which instructions of an LLVM source have a first and a last register of different classes?
-- Parameters: source (id).
-- Columns: id.
SELECT i.id
FROM instruction AS i
WHERE i.source_id = :source
  AND (SELECT reg_class FROM operand WHERE instruction_id = i.id AND number = 0) != (
      SELECT reg_class
      FROM operand
      WHERE instruction_id = i.id AND reg_class IS NOT NULL
      ORDER BY number DESC
  )
