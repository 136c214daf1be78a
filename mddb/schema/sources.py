"""Sources, their files and their expressions."""

from enum import IntEnum

from sqlalchemy import Column, Index, Integer

from mddb.schema.columns import by, detail, entity, flag, integer, place, ref, text

source = entity(
    "source",
    text("name"),
    text("compiler"),
    text("kind"),
    flag("partial"),
    text("root", null=True),
    # What to read again when the source is stale; null for standard input and git revisions.
    text("origin", null=True),
    text("tblgen", null=True),
    text("mddb_version"),
    integer("derived_version"),
    # The format that the source was read into. Tables of later formats hold nothing of it.
    Column("format", Integer, nullable=False, server_default="1"),
    Index(None, "name", unique=True),
)

# kind is include (a -I folder), automata (an automata_option), warning, skipped (a line),
# absent (a file that was looked for), missing_tune_table, ignored_producer, undefined_guard,
# digest (of the instruction layer, then of the classes) or grouped_by (what alike_id goes by).
source_detail = detail(
    "source_detail",
    ref("source", key=True),
    text("kind", key=True),
    integer("position", key=True),
    text("value"),
)

# A file that an excerpt only names has no location.
file = entity(
    "file",
    ref("source"),
    text("path"),
    text("location", null=True),
    integer("size", null=True),
    integer("mtime_ns", null=True),
    text("sha256", null=True),
    # While the file has this stamp it need not be hashed.
    text("stamp", null=True),
    by("source_id"),
)


class Layer(IntEnum):
    """What an expression belongs to. It refers only to its own layer and to lower ones."""

    INSTRUCTIONS = 0
    SCHEDULING = 1
    DERIVED = 2


# Equal expressions that were read together share one row. An argument's id is below its user's.
expression = entity(
    "expression",
    ref("source"),
    text("op"),
    text("name", null=True),
    text("value", null=True),
    text("mode", null=True),
    # The parsed form of a value that is C or C++.
    ref("expression", "tree", null=True),
    Column("layer", Integer, nullable=False, server_default="0"),
    by("source_id"),
)

expression_argument = detail(
    "expression_argument",
    ref("expression", key=True),
    integer("position", key=True),
    ref("expression", "argument"),
)

c_function = detail(
    "c_function",
    ref("source", key=True),
    text("purpose", key=True),
    text("name", key=True),
    *place(),
    text("comment", null=True),
    text("text", null=True),
)

c_enumerator = detail(
    "c_enumerator",
    ref("source", key=True),
    integer("position", key=True),
    text("attribute"),
    text("name"),
    *place(),
)
