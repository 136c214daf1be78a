-- What include folders, warnings or skipped lines were recorded with a source?
-- Parameters: source (id), kind.
-- Columns: value.
SELECT value FROM source_detail WHERE source_id = :source AND kind = :kind ORDER BY position
