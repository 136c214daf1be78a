"""What a reference says of each of a port's forms, beside the attributes that GCC gives it."""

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
    """A form, and its timing in the reference. It has a ``case`` only if that is a model.

    ``stated`` are all the latencies that the form can have there, and ``latency`` is one of them.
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
    """A sample for each of the reference's instructions and each set of its attribute values."""
    units = ReferenceUnits(db, joined)
    found: dict[object, Sample] = {}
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
            for insn in insn_kinds(db, joined, [match], _word_size(db, case)):
                named = (row.entry.text, case.insn.name) if case else row.text
                key = named, is_scalar, latency, stated, *insn.values.values()
                found.setdefault(key, Sample(text, insn, is_scalar, *timing))
    return list(found.values())


def latency_of(row: Joined) -> Expected | None:
    return next((each for each in row.entry.figures if each.field == "latency"), None)


def insn_kinds(
    db: Reader, joined: Join, matches: Sequence[Match], features: FeatureTests | None = None
) -> Iterator[InsnKind]:
    """The kinds of the matched insns, except where ``features`` forbid or C computes a value."""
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


def _word_size(db: Reader, case: Scheduled | None) -> FeatureTests | None:
    """The reference CPU's word size as feature tests, so that RV64 ignores RV32's `mul`."""
    if case is None:
        return None
    reference = case.insn.model.cpu_group
    had = features_of(db, reference.source, reference.cpus[0]) or ()
    return FeatureTests(frozenset(("64bit", x == "64bit") for x in had if x in ("32bit", "64bit")))


def _cases_meant(match: Match, cases: Sequence[Scheduled]) -> Sequence[Scheduled]:
    """The reference's cases that a form can have. The draft takes the first.

    LLVM has one instruction with and without a shift, where GCC has two types. A form without a
    shift gets only the quickest case, and a form with a shift gets the slowest first.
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
