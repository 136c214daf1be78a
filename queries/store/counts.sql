-- How much does a source hold? An excerpt's entry that shows no class counts as one.
-- Parameters: source (id).
-- Columns: cpus, classes, forwardings, instructions, patterns.
SELECT
    (SELECT count(DISTINCT name) FROM cpu WHERE source_id = :source) AS cpus,
    (SELECT count(*) FROM class WHERE source_id = :source)
    + (SELECT count(*) FROM timing WHERE class_id IS NULL AND +source_id = :source) AS classes,
    (SELECT count(*) FROM forwarding WHERE source_id = :source) AS forwardings,
    (SELECT count(*) FROM instruction WHERE source_id = :source) AS instructions,
    (SELECT count(*) FROM pattern WHERE source_id = :source) AS patterns
