-- Which declared attribute selects among a source's models? There is one row, or none.
-- Parameters: source
-- Columns: attribute_id
SELECT attribute_id FROM model WHERE source_id = :source AND attribute_id IS NOT NULL LIMIT 1
