"""The units that all of a source's reservations or writes take."""

from collections import defaultdict
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered


class UnitsTaken(NamedTuple):
    """Names of units, in any of the alternatives."""

    by_timing: defaultdict[int, set[str]]
    by_class: defaultdict[int, set[str]]


@remembered
def units_taken(db: Reader, source_id: int) -> UnitsTaken:
    taken = UnitsTaken(defaultdict(set), defaultdict(set))
    for timing_id, class_id, name in db.rows("declarations/units_taken", source=source_id):
        taken.by_timing[timing_id].add(name)
        taken.by_class[class_id].add(name)
    return taken
