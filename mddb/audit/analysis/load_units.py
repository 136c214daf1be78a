"""Learns which units a model loads with, from what its memory forms take and others do not."""

from collections import Counter, defaultdict
from collections.abc import Collection

from mddb.catalog.reader import Reader, remembered

_FEWEST_LOADS = 4
_MOST = 0.7
_FEW = 0.25


def load_units(loads: Collection[set[str]], others: Collection[set[str]]) -> set[str]:
    """Each argument holds the units of each form. The result is empty if no unit stands out."""
    if len(loads) < _FEWEST_LOADS or not others:
        return set()
    by_loads = Counter(unit for units in loads for unit in units)
    by_others = Counter(unit for units in others for unit in units)
    own = {
        unit
        for unit in by_loads
        if by_others[unit] * len(loads) < _FEW * by_loads[unit] * len(others)
    }
    is_usual = any(by_loads[unit] >= _MOST * len(loads) for unit in own)
    return {unit for unit in own if by_loads[unit] >= _FEW * len(loads)} if is_usual else set()


@remembered
def units_taken(db: Reader, source_id: int) -> tuple[dict[int, set[str]], dict[int, set[str]]]:
    """The names of the units that are taken, by timing and by class."""
    by_timing, by_class = defaultdict(set), defaultdict(set)
    for timing_id, class_id, name in db.rows("audit/timing_unit_names", source=source_id):
        by_timing[timing_id].add(name)
        by_class[class_id].add(name)
    return by_timing, by_class
