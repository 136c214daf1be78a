"""Collects a draft's samples: each instruction form, with its timing and its GCC attributes.

A *form* is a mnemonic with its kinds of operand. The timings come from the *reference*: the LLVM
model or timing table from which the pipeline description is drafted.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mddb.catalog.features import FeatureTests, features_of
from mddb.catalog.forms import FormOperand
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.conditions.logic import truth
from mddb.description.place import Place
from mddb.description.timing_table import Expected
from mddb.draft.units import Holds, ReferenceUnits
from mddb.questions.check.figures import own_figure
from mddb.questions.check.join import Join, Joined
from mddb.timing import sched_insns
from mddb.timing.gcc.model import solver
from mddb.timing.model import Scheduled

# The attributes by which reservations are chosen, where the port has them.
_TESTED = ("type", "memory", "mode")


class InsnKind(NamedTuple):
    """An alternative of an insn, with one possible value for each tested attribute."""

    name: str
    number: int | None
    values: Mapping[str, str]
    place: Place | None


class Sample(NamedTuple):
    """One instruction form, with its GCC insn and its timing in the reference.

    ``latency``: the latency that the draft aims for.
    ``stated``: every latency that the reference gives the form.
    ``holds``: the units that the form occupies.
    ``case``: the reference's instruction and outcome; None if the reference is a table.
    ``accumulate``: the latency into the accumulator of a similar instruction, if given.
    """

    text: str
    insn: InsnKind
    is_scalar: bool
    latency: int
    stated: tuple[float, ...]
    holds: Holds
    where: Place | None
    case: Scheduled | None
    accumulate: float | None

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]


def samples(db: Reader, joined: Join) -> list[Sample]:
    """A sample for each instruction in the reference and each combination of attribute values."""
    units = ReferenceUnits(db, joined)
    distinct: dict[object, Sample] = {}
    for row in joined.rows:
        figure = latency_of(row)
        if figure is None or row.consumer or len(row.snippet) > 1:
            continue
        for match in row.matched.matches:
            cases = _cases_meant(match, row.cases)
            case = cases[0] if cases else None
            stated = figure.values if len(cases) == len(row.cases) else (_latency(cases[0]),)
            cycles, where = own_figure(case, "latency")[:2] if case else (None, row.where)
            latency = round(max(figure.values) if cycles is None else cycles)
            text = match.asm if joined.is_model and match.asm else row.text
            is_scalar = not any(map(_is_vector, _operands(match)))
            timing = latency, stated, units.holds(row, case), where, case, figure.accumulate
            for insn in insn_kinds(db, joined, [match], _word_size_tests(db, case)):
                named = (row.entry.text, case.insn.name) if case else row.text
                key = named, is_scalar, latency, stated, *insn.values.values()
                distinct.setdefault(key, Sample(text, insn, is_scalar, *timing))
    return list(distinct.values())


def latency_of(row: Joined) -> Expected | None:
    return next((each for each in row.entry.figures if each.field == "latency"), None)


def insn_kinds(
    db: Reader, joined: Join, matches: Sequence[Match], features: FeatureTests | None = None
) -> Iterator[InsnKind]:
    """An `InsnKind` for each possible combination of attribute values of the matched insns.

    An insn is skipped if ``features`` rule it out, or if C code computes one of the values.
    """
    port = solver(db, joined.target.source.id)
    names = [name for name in _TESTED if port.port.attribute(name).values]
    for insn in sched_insns(db, joined.target, (x for x in matches if x.kind == INSTRUCTION)):
        assert insn.alternative
        needs = insn.instruction.requirement if insn.instruction else None
        if features and needs and truth(needs, features.holds) is False:
            continue
        place = insn.instruction.place if insn.instruction else None
        for values in port.combinations(insn.alternative.id, None, names, insn.match.form):
            yield InsnKind(insn.name, insn.number, values, place)


def _word_size_tests(db: Reader, case: Scheduled | None) -> FeatureTests | None:
    """Feature tests for the reference CPU's word size, to skip RV32-only insns for an RV64 CPU."""
    if case is None:
        return None
    reference = case.insn.model.cpu_group
    had = features_of(db, reference.source, reference.cpus[0]) or ()
    return FeatureTests(frozenset(("64bit", x == "64bit") for x in had if x in ("32bit", "64bit")))


def _cases_meant(match: Match, cases: Sequence[Scheduled]) -> Sequence[Scheduled]:
    """The reference's outcomes that apply to a GCC form. The draft uses the first.

    LLVM has one instruction for both the shifted and the unshifted form, where GCC has two types.
    An unshifted form gets only the fastest outcome. A shifted form gets all of them, slowest first.
    """
    if not cases or not _has_shift(cases[0].insn.match):
        return cases
    if _has_shift(match):
        return sorted(cases, key=_latency, reverse=True)
    return [min(cases, key=_latency)]


def _latency(case: Scheduled) -> float:
    return own_figure(case, "latency").cycles or 0


def _operands(match: Match) -> tuple[FormOperand, ...]:
    return match.form.operands if match.form else ()


def _has_shift(match: Match) -> bool:
    return any(each.notation in ("shift", "extend") for each in _operands(match))


def _is_vector(operand: FormOperand) -> bool:
    if operand.notation:
        return operand.notation in ("v", "z", "p")
    return bool(operand.types) and all(x.startswith(("v", "scalable")) for x in operand.types)
