-- Update a schedule's latency, uops, throughput and group flags.
-- Parameters: id, latency, uops, throughput, begin_group, end_group.
-- Columns: none.
UPDATE schedule
SET latency = :latency, uops = :uops, throughput = :throughput,
    begin_group = :begin_group, end_group = :end_group
WHERE id = :id
