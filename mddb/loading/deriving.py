"""Computes a source's derived rows: parsed C tests, each instruction's classes, and the name index.

Increase `mddb.store.connection.DERIVED_VERSION` when the rules for these rows change.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from mddb.description.instructions import NOT_SHOWN
from mddb.ingest.c_tests import parse_test
from mddb.names import shared_prefix, vocabulary, without_llvm_prefix
from mddb.queries import sql
from mddb.relations import group_by
from mddb.schema.derived import condition_tree, search_key, short_name
from mddb.schema.sources import Layer, expression, source, source_detail
from mddb.store import connection as database_file
from mddb.store.inserting import ExpressionWriter, insert, raw_connection, set_column
from mddb.store.ownership import clear_derived, compiler_of, remove_rows


def derive_again(connection: Connection, source_id: int) -> None:
    """Replace the derived rows that an older mddb wrote."""
    clear_derived(connection, source_id)
    remove_rows(connection, source_id, [search_key])
    grouped = source_detail.c.source_id == source_id, source_detail.c.kind == "grouped_by"
    connection.execute(source_detail.delete().where(*grouped))
    derive_timing(connection, source_id)
    derive_names(connection, source_id)


def derive_timing(connection: Connection, source_id: int) -> None:
    """Parse the source's C tests, and derive each instruction's classes.

    This step needs no mnemonics, so it can run before `PortCode` supplies GCC's mnemonics.
    """
    _parse_insn_conditions(connection, source_id)
    derive_classes(connection, source_id)


def derive_classes(connection: Connection, source_id: int) -> None:
    """Derive the rows that depend on the scheduling layer, chiefly each instruction's classes."""
    _parse_expressions(connection, source_id)
    if compiler_of(connection, source_id) == "gcc":
        from mddb.timing.gcc import derive as gcc

        gcc.derive(connection, source_id)
        derive_numbers(connection, source_id)
    else:
        from mddb.timing.llvm import derive as llvm

        llvm.derive(connection, source_id)


def derive_numbers(connection: Connection, source_id: int) -> None:
    """Recompute the rows that depend on latencies and units. The classes are kept."""
    if compiler_of(connection, source_id) == "gcc":
        connection.exec_driver_sql(sql("store/unit_models"), {"source": source_id})
    else:
        from mddb.timing.llvm import derive as llvm

        llvm.derive_numbers(connection, source_id)


def derive_names(connection: Connection, source_id: int) -> None:
    """Index all the names that a term can match. This is the last step of deriving."""
    names = raw_connection(connection).execute(sql("terms/names"), {"source": source_id})
    own = [(name, whole) for name, whole, of_class in names if not of_class]
    keys = vocabulary(name for name, whole in own if not whole)
    keys.update(name.lower() for name, whole in own if whole)
    insert(connection, search_key, [(source_id, key, False) for key in sorted(keys)])
    index_classes(connection, source_id)
    finished = source.update().values(derived_version=database_file.DERIVED_VERSION)
    connection.execute(finished.where(source.c.id == source_id))


def index_classes(connection: Connection, source_id: int) -> None:
    """Store the classes' search keys and short names.

    A short name omits a prefix: LLVM's ``Write``, say, or the prefix that a group of GCC's
    reservations shares.
    """
    raw, parameters = raw_connection(connection), {"source": source_id}
    classes = raw.execute(sql("terms/classes"), parameters).fetchall()
    short = []
    for group in group_by(classes, lambda row: row[2] == "reservation" and row[3]).values():
        prefix = shared_prefix([name for _, name, _, _ in group])
        for class_id, name, kind, _ in group:
            rest = name[len(prefix) :] if kind == "reservation" else without_llvm_prefix(name)
            short.append((class_id, rest.lower()))
    insert(connection, short_name, short)
    keys = vocabulary(name for _, name, _, _ in classes) | {name for _, name in short}
    keys.update(name.lower() for (name,) in raw.execute(sql("store/class_types"), parameters))
    of_source = search_key.c.source_id == source_id
    connection.execute(search_key.delete().where(of_source, search_key.c.of_class))
    keys.difference_update(connection.scalars(select(search_key.c.key).where(of_source)))
    insert(connection, search_key, [(source_id, key, True) for key in sorted(keys)])


def _parse_insn_conditions(connection: Connection, source_id: int) -> None:
    texts = raw_connection(connection).execute(sql("store/insn_conditions"), {"source": source_id})
    trees = _store_trees(connection, source_id, Layer.INSTRUCTIONS, (text for (text,) in texts))
    insert(connection, condition_tree, [(source_id, *each) for each in trees.items()])


def _parse_expressions(connection: Connection, source_id: int) -> None:
    """Parse each stored expression that holds C or C++ text and has no syntax tree yet."""
    raw, parameters = raw_connection(connection), {"source": source_id, "unknown": NOT_SHOWN.value}
    unparsed = raw.execute(sql("store/unparsed_expressions"), parameters).fetchall()
    for layer, rows in group_by(unparsed, lambda row: Layer(row[2])).items():
        trees = _store_trees(connection, source_id, layer, (text for _, text, _ in rows))
        set_column(connection, expression.c.tree_id, {key: trees[text] for key, text, _ in rows})


def _store_trees(
    connection: Connection, source_id: int, layer: Layer, texts: Iterable[str]
) -> dict[str, int | None]:
    """Parse and store C tests, and return the id of each test's syntax tree."""
    writer = ExpressionWriter(connection, source_id, layer)
    trees = {text: writer.add(parse_test(text)) for text in texts}
    writer.flush()
    return trees
