"""What Alembic runs. mddb hands it a connection that is already in a transaction."""

from alembic import context

from mddb.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    # SQLite alters most things about a table only by copying it.
    render_as_batch=True,
)
context.run_migrations()
