-- Where was a file of a source read from, and what was its hash?
-- Parameters: source (id), path.
-- Columns: location, sha256.
SELECT location, sha256 FROM file WHERE source_id = :source AND path = :path AND location IS NOT NULL
