"""Equal expressions share a row, also when they are written at different times."""

from mddb.catalog.entities import load_expressions
from mddb.catalog.reader import Reader
from mddb.description.expr import Expr
from mddb.schema.sources import Layer
from mddb.store.inserting import ExpressionWriter
from mddb.store.staging import staging_database


def is_not(value):
    return Expr("not", args=(Expr("eq_attr", "type", value),))


def test_a_later_writer_shares_the_stored_rows():
    both = Expr("and", args=(is_not("load"), is_not("alu")))
    with staging_database() as (raw, connection):
        first = ExpressionWriter(connection, 1, Layer.SCHEDULING)
        assert [first.add(is_not("load")), first.add(is_not("load"))] == [2, 2]
        first.flush()
        second = ExpressionWriter(connection, 1, Layer.DERIVED, load_expressions(Reader(raw), 1))
        assert [second.add(is_not("load")), second.add(both)] == [2, 5]
        second.flush()
        stored = load_expressions(Reader(raw), 1)
    assert (len(stored), stored[5]) == (5, both)
