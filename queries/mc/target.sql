-- What are a source's LLVM target name and release? There is no row unless it is a whole target.
-- Parameters: source (id).
-- Columns: name, release.
SELECT name, release FROM mc_target WHERE source_id = :source
