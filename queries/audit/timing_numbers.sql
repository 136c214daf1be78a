-- What are the fields of a WriteRes or itinerary entry? The result is for comparing two
-- definitions.
-- Parameters: id (of the timing).
-- Columns: latency, uops, flags, resources, stages, operand cycles.
SELECT t.latency, t.uops, t.unsupported || t.begin_group || t.end_group,
       (SELECT group_concat(use) FROM (
            SELECT printf('%d %d %d', unit_id, cycle, cycles) AS use
            FROM unit_use WHERE timing_id = t.id ORDER BY 1)),
       (SELECT group_concat(printf('%s %s %d %s', s.cycles, s.time_inc, s.reserved,
                   (SELECT group_concat(unit_id) FROM stage_unit WHERE stage_id = s.id)), ';')
        FROM stage AS s WHERE s.timing_id = t.id),
       (SELECT group_concat(printf('%s %s', cycle, bypass)) FROM operand_cycle WHERE timing_id = t.id)
FROM timing AS t
WHERE t.id = :id
