-- Which itinerary entries and writes have numbers in a source, in the compiler's order?
-- Parameters: source (id).
-- Columns: kind, class_id, alternatives, id, model_id, latency, uops, unsupported, begin_group,
--   end_group.
SELECT kind, class_id, alternatives, id, model_id, latency, uops,
       unsupported, begin_group, end_group
FROM timing
WHERE source_id = :source AND class_id IS NOT NULL
ORDER BY id
