"""Learns which units a model loads with, from what its memory forms take and others do not."""

from collections import Counter
from collections.abc import Collection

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
