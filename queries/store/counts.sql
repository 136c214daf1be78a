-- How many entities of each kind does a source have? In an excerpt, an itinerary entry with no
-- class name counts as a class.
-- Parameters: source (id).
-- Columns: cpus, classes, forwardings, instructions, patterns.
SELECT
    (SELECT count(DISTINCT name) FROM cpu WHERE source_id = :source) AS cpus,
    (SELECT count(*) FROM class WHERE source_id = :source)
    + (SELECT count(*) FROM timing WHERE class_id IS NULL AND +source_id = :source) AS classes,
    (SELECT count(*) FROM forwarding WHERE source_id = :source) AS forwardings,
    (SELECT count(*) FROM instruction WHERE source_id = :source) AS instructions,
    (SELECT count(*) FROM pattern WHERE source_id = :source) AS patterns
