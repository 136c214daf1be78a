"""Bulk inserts store exactly the values given, however the rows fall into statements."""

import pytest

from mddb.schema.derived import schedule
from mddb.store.inserting import insert
from mddb.store.staging import staging_database

PER_STATEMENT = 999 // len(schedule.c)


@pytest.mark.parametrize("count", [0, 1, PER_STATEMENT, 2 * PER_STATEMENT + 3])
def test_values_survive(count):
    throughputs = (None, 1.0, 0.0, 0.25)
    rest = (True, False) + (0,) * (len(schedule.c) - 7)
    rows = [(n, 1, -n, 0, throughputs[n % 4], *rest) for n in range(count)]
    with staging_database() as (raw, connection):
        insert(connection, schedule, iter(rows))
        stored = raw.execute("SELECT * FROM schedule").fetchall()
    assert stored == rows
    assert [type(row[4]) for row in stored] == [type(row[4]) for row in rows]


def test_a_short_row_does_not_shift_the_others():
    with staging_database() as (_, connection), pytest.raises(ValueError, match=r"shorter|longer"):
        insert(connection, schedule, [(1, 2)])
