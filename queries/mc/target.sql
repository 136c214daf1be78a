-- Which LLVM target and release is a source? No row means that it is not a whole target.
-- Parameters: source (id).
-- Columns: name, release.
SELECT name, release FROM mc_target WHERE source_id = :source
