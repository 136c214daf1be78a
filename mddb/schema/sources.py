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
    # The path to reload when the source is stale; null for standard input and git revisions.
    text("origin", null=True),
    text("tblgen", null=True),
    text("mddb_version"),
    integer("derived_version"),
    # The value of `store.staleness.FORMAT` when the source was ingested. Tables that were added in
    # a later format have no rows for the source.
    Column("format", Integer, nullable=False, server_default="1"),
    Index(None, "name", unique=True),
)

# Lists of strings about a source. kind is one of:
# include: a -I folder.
# automata: an automata_option.
# warning: a warning from the reader.
# skipped: a line of an excerpt that was not understood.
# absent: a file that was looked for and not found.
# missing_tune_table: the path of the port's table of -mtune names, if that file was not found.
# ignored_producer: a reservation whose bypasses genattrtab misses, due to a space beside its name.
# undefined_guard: a bypass guard that neither the port nor recog.cc defines.
# digest: a hash of the instruction layer, then a hash of the classes.
# grouped_by: a hash of the inputs from which alternative.alike_id was computed.
source_detail = detail(
    "source_detail",
    ref("source", key=True),
    text("kind", key=True),
    integer("position", key=True),
    text("value"),
)

# location is null for a file that an excerpt mentions but that was never opened.
file = entity(
    "file",
    ref("source"),
    text("path"),
    text("location", null=True),
    integer("size", null=True),
    integer("mtime_ns", null=True),
    text("sha256", null=True),
    # The file's times and inode. While they are unchanged, the file need not be hashed again.
    text("stamp", null=True),
    by("source_id"),
)


class Layer(IntEnum):
    """The layer of a source that owns an expression.

    An expression refers only to expressions in the same layer or a lower one.
    """

    INSTRUCTIONS = 0
    SCHEDULING = 1
    DERIVED = 2


# Equal expressions that were read together share a row. An argument has a lower id than its parent.
expression = entity(
    "expression",
    ref("source"),
    text("op"),
    text("name", null=True),
    text("value", null=True),
    text("mode", null=True),
    # The parse tree of the value, if the value is C or C++.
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
