-- How many micro-ops can this model hold back? More than one means out of order.
-- Parameters: id (of the model).
-- Columns: micro_op_buffer_size.
SELECT micro_op_buffer_size FROM model WHERE id = :id
