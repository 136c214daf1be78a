-- Which .md files were read for a source, in order?
-- Parameters: source
-- Columns: path
SELECT path FROM file WHERE source_id = :source AND path LIKE '%.md' ORDER BY id
