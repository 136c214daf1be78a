"""``type=*``, which in ``summary`` stands for a term for each value of the attribute."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.terms.attributes import having_instructions
from mddb.terms.term import Found
from mddb.timing import sched_insns
from mddb.timing.gcc.model import solver
from mddb.timing.model import SchedInsn

_MODE = "mode"
_ATTRIBUTE_GLOB = re.compile(r"(\w+)=([^=,]*[*?][^=,]*)")


class ValueTerm(NamedTuple):
    text: str
    modes: list[str] | None
    found: Found


def is_attribute_glob(term: str) -> bool:
    return _ATTRIBUTE_GLOB.fullmatch(term) is not None


def terms_by_value(db: Reader, cpu_group: CpuGroup, term: str) -> Iterator[ValueTerm]:
    """One for each value or, where latency or coverage goes by mode, for each set of modes."""
    attribute, _, glob = term.partition("=")
    source_id = cpu_group.source.id
    by_mode = attribute != _MODE and _values(db, source_id, _MODE)
    for value in _values(db, source_id, attribute):
        if not fnmatchcase(value.lower(), glob.lower()):
            continue
        matches = having_instructions(db, cpu_group, ((attribute, frozenset([value.lower()])),))
        every = sched_insns(db, cpu_group, matches)
        # An insn that only sometimes has the value also has the outcomes of its other values.
        insns = [insn for insn in every if len(_possible(insn, attribute)) == 1] or every
        groups = _by_modes(insns) if by_mode else {}
        if len(groups) < 2:
            yield ValueTerm(f"{attribute}={value}", None, _found(insns))
        else:
            for modes, own in groups.items():
                yield ValueTerm(f"{attribute}={value}", list(modes), _found(own))


def _by_modes(insns: list[SchedInsn]) -> dict[tuple[str, ...], list[SchedInsn]]:
    """Modes go together if their quickest insns, and whether any lacks a class, are alike."""
    having = defaultdict(list)
    for insn in insns:
        modes = _possible(insn, _MODE)
        having[modes[0] if len(modes) == 1 else "varying"].append(insn)
    alike = defaultdict(list)
    for mode, own in having.items():
        timings = [each.timing for insn in own for each in insn.outcomes]
        quickest = min((each.latency or 0 for each in timings if each), default=None)
        alike[quickest, None in timings].append(mode)
    return {
        tuple(modes): [insn for mode in modes for insn in having[mode]] for modes in alike.values()
    }


def _values(db: Reader, source_id: int, attribute: str) -> list[str]:
    declared = db.column("terms/attribute_values", source=source_id, attribute=attribute)
    return [value for value in declared if value is not None]


def _possible(insn: SchedInsn, attribute: str) -> list[str]:
    assert insn.alternative is not None
    model, own = insn.model, insn.model.cpu_group.model
    known = solver(model.db, model.source.id).attributes(
        insn.alternative.id, own and own.name, [attribute]
    )
    return [str(value) for value in known[attribute] or ()]


def _found(insns: list[SchedInsn]) -> Found:
    matches: list[Match] = [insn.match._replace(alternatives=(insn.number or 0,)) for insn in insns]
    return Found("glob", matches)
