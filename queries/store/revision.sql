-- Which revision of the schema does the database have?
-- Parameters: none.
-- Columns: version_num.
SELECT version_num FROM alembic_version
