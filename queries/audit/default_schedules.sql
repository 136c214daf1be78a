-- Which schedules do these signatures get on a machine model when no variant's condition holds?
-- Parameters: signatures (JSON ids), model (id).
-- Columns: signature_id, schedule_id, latency, its greatest read advance, override_id.
SELECT o.signature_id, d.id, d.latency,
       (SELECT coalesce(max(f.cycles), 0)
        FROM schedule_read AS r JOIN forwarding AS f ON f.id = r.forwarding_id
        WHERE r.schedule_id = d.id),
       o.override_id
FROM json_each(:signatures) AS wanted
CROSS JOIN outcome AS o ON o.signature_id = wanted.value AND o.model_id = :model
JOIN schedule AS d ON d.id = o.schedule_id
WHERE o.condition_id IS NULL
