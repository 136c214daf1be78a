-- Which sources had their derived rows made by another version of the rules?
-- Parameters: version.
-- Columns: id, derived_version.
SELECT id, derived_version FROM source WHERE derived_version <> :version ORDER BY id
