"""Takes a source back to the rows that its reader gave, so that the rest can be derived anew."""

from sqlalchemy import Connection, Table, bindparam, select, union

from mddb.schema import derived, metadata, scheduling
from mddb.schema.sources import expression, expression_argument
from mddb.store.ownership import owned, remove_rows, target

_DERIVED_FOR_GCC = (scheduling.model, scheduling.cpu, scheduling.unit_model)


def clear_derived(connection: Connection, source_id: int, compiler: str) -> None:
    tables = [*derived.TABLES, *(_DERIVED_FOR_GCC if compiler == "gcc" else ())]
    remove_rows(connection, source_id, tables)
    _clear_references(connection, source_id, tables)
    _remove_unused_expressions(connection, source_id)


def _clear_references(connection: Connection, source_id: int, emptied: list[Table]) -> None:
    for table in metadata.tables.values():
        if cleared := {c.name: None for c in table.c if c.nullable and target(c) in emptied}:
            update = table.update().where(owned(table)).values(cleared)
            connection.execute(update, {"source": source_id})


def _remove_unused_expressions(connection: Connection, source_id: int) -> None:
    roots = union(
        *(
            select(column.label("id")).where(owned(table), column.is_not(None))
            for table in metadata.tables.values()
            for column in table.c
            if target(column) is expression and table is not expression_argument
        )
    ).subquery()
    used = select(roots.c.id).cte("used", recursive=True)
    argument = expression_argument.c
    used = used.union(select(argument.argument_id).join(used, argument.expression_id == used.c.id))
    unused = select(expression.c.id).where(owned(expression), expression.c.id.not_in(used.select()))
    if ids := [{"unused": key} for key in connection.scalars(unused, {"source": source_id})]:
        for column in (argument.expression_id, expression.c.id):
            connection.execute(column.table.delete().where(column == bindparam("unused")), ids)
