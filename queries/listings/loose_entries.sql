-- Which itinerary entries of an excerpt belong to no known CPU?
-- Parameters: source (id).
-- Columns: timing_id, class_id.
SELECT t.id, t.class_id
FROM source AS s
CROSS JOIN timing AS t ON t.source_id = s.id
WHERE s.id = :source AND s.partial AND t.kind = 'itinerary'
  AND NOT EXISTS (SELECT 1 FROM class_model WHERE class_id = t.class_id AND timing_id = t.id)
ORDER BY t.id
