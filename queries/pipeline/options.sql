-- Which automata_options does a GCC source have?
-- Parameters: source (id).
-- Columns: value.
SELECT value FROM source_detail WHERE source_id = :source AND kind = 'automata'
