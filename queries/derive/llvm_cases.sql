-- What are a source's sequences and variants made of?
-- Parameters: source (id).
-- Columns: class_id, id (of the case), condition_id, member_id (null if it selects nothing).
SELECT k.class_id, k.id, k.condition_id, m.member_id
FROM class AS c
JOIN class_case AS k ON k.class_id = c.id
LEFT JOIN class_case_member AS m ON m.class_case_id = k.id
WHERE c.source_id = :source
ORDER BY k.id, m.position
