-- Which instructions does a source have, and with which itinerary class?
-- Parameters: source (id).
-- Columns: id, name, alternative_id, itinerary_id.
SELECT i.id, i.name, a.id, i.itinerary_id
FROM instruction AS i
JOIN alternative AS a ON a.instruction_id = i.id
WHERE i.source_id = :source
ORDER BY i.id
