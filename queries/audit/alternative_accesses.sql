-- Which alternatives of a GCC source set `type` to a constant, and can their operands be memory?
-- Parameters: source (id), memory (the mask of that kind).
-- Columns: name, where (of the insn), where (of the setting), alternative, type, then whether an
--   output must be memory, an output may be, an input must be, and an input may be.
SELECT i.name, f.path || ':' || i.line AS "where",
       sf.path || ':' || s.line AS setting_where, a.number, e.value,
       max(o.role != 'use' AND c.kinds = :memory), max(o.role != 'use' AND c.kinds & :memory > 0),
       max(o.role != 'def' AND c.kinds = :memory), max(o.role != 'def' AND c.kinds & :memory > 0)
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
JOIN attribute_setting AS s ON s.alternative_id = a.id
 AND s.attribute_id = (SELECT id FROM attribute WHERE source_id = :source AND name = 'type')
JOIN expression AS e ON e.id = s.value_id AND e.op = 'const_string'
JOIN operand_choice AS c ON c.alternative_id = a.id
JOIN operand AS o ON o.instruction_id = i.id AND o.number = c.operand
JOIN file AS f ON f.id = i.file_id
JOIN file AS sf ON sf.id = s.file_id
WHERE i.source_id = :source
  AND EXISTS (SELECT 1 FROM alternative WHERE instruction_id = i.id AND number > 0)
GROUP BY a.id
-- Skip insns with no output, such as a bare unspec, since they may write to an input.
HAVING max(o.role IN ('def', 'def-use'))
ORDER BY a.id
