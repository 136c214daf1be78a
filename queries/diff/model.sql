-- What are a model's properties?
-- Parameters: id.
-- Columns: kind, issue_width, micro_op_buffer_size, load_latency, high_latency, mispredict_penalty.
SELECT kind, issue_width, micro_op_buffer_size, load_latency, high_latency, mispredict_penalty
FROM model
WHERE id = :id
