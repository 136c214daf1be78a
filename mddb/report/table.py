"""The instruction table: each instruction once, and each model's figures once for each shape."""

from collections.abc import Iterator
from typing import NamedTuple

from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source
from mddb.conditions.text import c_text
from mddb.report.records import Entry, Line
from mddb.timing import sched_insns
from mddb.timing.dependences import chain
from mddb.timing.llvm.sched_model import feeding
from mddb.timing.model import SchedInsn, Scheduled
from mddb.timing.outcomes import Outcome


class Listing(NamedTuple):
    """``shapes`` holds the first instruction of each, narrowed to one alternative."""

    entries: list[Entry]
    shapes: list[Match]


@remembered
def listing(db: Reader, source: Source) -> Listing:
    rows = db.rows("report/instructions", source=source.id)
    mnemonics = {alternative_id: text for _, _, alternative_id, text in rows}
    matches = dict.fromkeys(Match(key, name, INSTRUCTION) for key, name, _, _ in rows)
    found = Listing([], [])
    shapes: dict[object, int] = {}
    for sched in sched_insns(db, CpuGroup(source, None, ()), list(matches)):
        insn = sched.instruction
        assert insn is not None
        alternative = sched.alternative or insn.alternatives[0]
        fed = tuple((made.indexes, read.indexes) for made, read in feeding(*sched.operands))
        key = alternative.signature_id, insn.may_load, insn.transient, fed
        if key not in shapes:
            shapes[key] = len(shapes)
            found.shapes.append(sched.match._replace(alternatives=(alternative.number,)))
        number = sched.number if len(insn.alternatives) > 1 else None
        found.entries.append(
            Entry(insn.name, number, mnemonics[alternative.id], insn.where, shapes[key])
        )
    return found


def lines(db: Reader, cpu_group: CpuGroup, sched: SchedInsn) -> list[Line]:
    return [_line(db, cpu_group, sched, outcome) for outcome in sched.outcomes]


def _line(db: Reader, cpu_group: CpuGroup, sched: SchedInsn, outcome: Outcome) -> Line:
    own = sched.model.cost(Scheduled(sched, outcome))
    chained = chain(Scheduled(sched, outcome))
    return Line(
        tuple(dict.fromkeys(_class_names(outcome))),
        own.latency,
        chained.latency,
        chained.guarded,
        own.throughput,
        own.uops,
        outcome.condition and c_text(outcome.condition),
        own.via,
        # A fallback cites the instruction, whose line others of its shape do not share.
        None if own.via in ("fallback", None) else own.where,
    )


def _class_names(outcome: Outcome) -> Iterator[str]:
    """Those that have a diagram: for a machine model, the writes that hold the numbers."""
    if outcome.sched_class and (outcome.timing or not outcome.schedule):
        yield outcome.sched_class.name
    for write in outcome.schedule.writes.values() if outcome.schedule else ():
        yield from (leaf.name for leaf in write.leaves if leaf.name)
