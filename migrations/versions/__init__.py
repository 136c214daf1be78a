"""The revisions of the schema, numbered in order. They only go forwards."""
