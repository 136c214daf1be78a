-- A reservation or write with "load" in its name that takes more than four cycles.
SELECT source, model, name AS subject, 'takes ' || latency || ' cycles' AS message, "where",
       'note' AS severity
FROM classes
WHERE name LIKE '%load%' AND latency > 4
