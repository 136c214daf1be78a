"""Store what this release's readers add to a description.

Only a new ingest can fill what is added here, so a source that was read before counts as stale.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _create_conditions()
    _give_types_to_c_code()
    op.add_column("model", sa.Column("checks_overlap", sa.Boolean))
    op.add_column("instruction", sa.Column("sched_rw_unset", sa.Boolean))
    op.add_column("file", sa.Column("stamp", sa.Text))
    op.add_column("expression", sa.Column("layer", sa.Integer, nullable=False, server_default="0"))
    op.add_column(
        "search_key", sa.Column("of_class", sa.Boolean, nullable=False, server_default="0")
    )
    op.execute("ALTER TABLE alternative ADD COLUMN alike_id INTEGER REFERENCES alternative (id)")
    op.create_index("role_use_by_alternative_id", "role_use", ["alternative_id"])


def _create_conditions() -> None:
    # Alembic cannot add a foreign key in SQLite.
    op.execute("ALTER TABLE expression ADD COLUMN tree_id INTEGER REFERENCES expression (id)")
    op.execute(
        "ALTER TABLE alternative ADD COLUMN requirement_id INTEGER REFERENCES expression (id)"
    )
    op.create_table(
        "condition_tree",
        sa.Column("source_id", sa.Integer, sa.ForeignKey("source.id"), primary_key=True),
        sa.Column("text", sa.Text, primary_key=True),
        sa.Column("tree_id", sa.Integer, sa.ForeignKey("expression.id"), nullable=False),
        sqlite_with_rowid=False,
    )


def _give_types_to_c_code() -> None:
    connection = op.get_bind()
    rows = connection.exec_driver_sql("SELECT code, source_id, name FROM c_code").all()
    typed = [(json.dumps(_typed(json.loads(code))), *key) for code, *key in rows]
    if typed:
        connection.exec_driver_sql(
            "UPDATE c_code SET code = ? WHERE source_id = ? AND name = ?", typed
        )


def _typed(code: Any) -> Any:
    """Release 0.2 dropped the types of C. What depends on one now comes out as not known."""
    if type(code) is int and code >= 2**63:
        return ["cast", "unsigned long", code]
    if type(code) is not list:
        return code
    match code:
        case ["function" | "macro" as kind, list(parameters), body]:
            return [kind, parameters, _typed(body)]
        case ["unsigned", value]:
            return ["cast", "unsigned long", _typed(value)]
        case ["=", target, value] if target != ["id", "ival"]:
            return ["=", _typed(target), ["cast", "?", _typed(value)]]
        case ["<<", value, count]:
            return ["<<", ["cast", "integer", _typed(value)], _typed(count)]
        case ["loop", 1, ["block", _, ["break"]], *_]:  # the first round of a `do`
            return ["unparsed"]
        case ["struct", *_]:
            return ["unknown"]
    return list(map(_typed, code))
