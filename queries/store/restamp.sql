-- Store a new stamp (times and inode) for a file whose content is unchanged.
-- Parameters: source (id), location, sha256, stamp.
-- Columns: none.
UPDATE file SET stamp = :stamp
WHERE source_id = :source AND location = :location AND sha256 = :sha256
