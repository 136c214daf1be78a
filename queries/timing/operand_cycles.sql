-- In which cycle does this itinerary entry read or write each operand, and through which bypass?
-- Parameters: id (of the timing).
-- Columns: stages, operand_cycles, bypasses (counts; null is unknown), cycle, bypass, latency.
SELECT t.stages, t.operand_cycles, t.bypasses, o.cycle, o.bypass, t.latency
FROM timing AS t
LEFT JOIN operand_cycle AS o ON o.timing_id = t.id
WHERE t.id = :id
ORDER BY o.operand
