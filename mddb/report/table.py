"""The report's lists: each instruction's figures, and each class's units cycle by cycle."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Literal, NamedTuple

from mddb.catalog.entities import load
from mddb.catalog.matches import INSTRUCTION, Match, role_uses
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source, all_cpu_groups, models
from mddb.conditions.text import c_text
from mddb.decode import mnemonic_matches
from mddb.decode.gcc.forms import every_form
from mddb.description.instructions import ROLES
from mddb.description.place import Place
from mddb.description.scheduling import Timing
from mddb.report.heat_map import row_name
from mddb.timing import sched_insns, timing_model
from mddb.timing.dependence import chain, feeding
from mddb.timing.issuing import runs
from mddb.timing.model import Figure, SchedInsn, Scheduled, TimingModel
from mddb.timing.outcomes import Outcome, class_on_model, class_outcomes
from mddb.timing.pipeline import DeclaredHold


class EntryForms(NamedTuple):
    """An instruction's examples of assembly, as parallel tuples of mnemonics and of operands.

    The page stores equal tuples only once (see `mddb.report.pack`), so the split saves space.
    """

    mnemonics: tuple[str, ...]
    operands: tuple[str, ...]


class InstructionEntry(NamedTuple):
    """An instruction or alternative in the page's list.

    ``shape`` is an index into `InstructionTable.shapes`. Entries with the same ``needs`` number are
    available on the same CPUs.
    """

    name: str
    alternative: int | None
    mnemonics: str | None
    forms: EntryForms
    roles: str
    where: Place
    shape: int
    needs: int = 0


class InstructionTable(NamedTuple):
    """A source's instructions, grouped into *shapes*: sets that have equal figures on every CPU.

    entries          every instruction or alternative
    instruction_ids  the id of each entry
    shapes           one representative of each shape
    traits           for each shape, an id for the properties other than its classes that affect its
                     figures, such as whether it loads and the positions of its operands
    """

    entries: list[InstructionEntry]
    instruction_ids: list[int]
    shapes: list[Match]
    traits: list[int]


@remembered
def instruction_table(db: Reader, source: Source) -> InstructionTable:
    rows = db.rows("report/instructions", source=source.id)
    mnemonics = {alternative_id: text for _, _, alternative_id, text in rows}
    matches = dict.fromkeys(Match(key, name, INSTRUCTION) for key, name, _, _ in rows)
    roles = defaultdict(list)
    for role in ROLES:
        for use in role_uses(db, source.id, role):
            roles[use.instruction_id, use.alternative].append(role)
    by_itinerary = any(model.uses_itineraries for model in models(db, source.id).values())
    forms = _forms(db, source, mnemonics)
    # Find one model whose latencies LLVM's C++ adjusts, for `_chain_key`. Any such model will do,
    # since the C++ tests the same properties of an instruction on all of them.
    groups = all_cpu_groups(db, source) if by_itinerary else ()
    adjusting = next(filter(runs_code, (timing_model(db, each) for each in groups)), None)
    table = InstructionTable([], [], [], [])
    shapes: dict[object, int] = {}
    distinct: dict[object, int] = {}
    for insn in sched_insns(db, CpuGroup(source, None, ()), matches):
        instruction = insn.instruction
        assert instruction is not None
        alternative = insn.alternative or instruction.alternatives[0]
        its_roles = dict.fromkeys(roles.get((instruction.id, alternative.number), ()))
        defs, uses = insn.operands
        match = insn.match._replace(alternatives=(alternative.number,))
        traits = (
            instruction.may_load,
            instruction.transient,
            len(uses),
            *((each.defined.indexes, each.used.indexes) for each in feeding(insn, insn)),
            by_itinerary and (*defs[:1], *(each.indexes for each in (*defs, *uses))),
            adjusting and _chain_key(adjusting, match),
        )
        # The key includes a GCC insn's C condition. That condition can imply or rule out a test in
        # a reservation, and so change the insn's outcomes.
        key = alternative.signature_id, instruction.condition if insn.alternative else None, traits
        if key not in shapes:
            shapes[key] = len(shapes)
            table.shapes.append(match)
            table.traits.append(distinct.setdefault(traits, len(distinct)))
        number = insn.number if len(instruction.alternatives) > 1 else None
        written = forms.get((instruction.id, alternative.number), {})
        parts = EntryForms(tuple(each[0] for each in written), tuple(each[2] for each in written))
        names = mnemonics[alternative.id], parts, " ".join(its_roles)
        table.entries.append(
            InstructionEntry(instruction.name, number, *names, instruction.place, shapes[key])
        )
        table.instruction_ids.append(instruction.id)
    return table


def _forms(
    db: Reader, source: Source, mnemonics: Mapping[int, str | None]
) -> dict[tuple[int, int], dict[tuple[str, str, str], None]]:
    """A map from (instruction id, alternative number) to an ordered set of assembly examples.

    Each example is a tuple (mnemonic, separator, operands), as `str.partition` returns.
    """
    found: dict[tuple[int, int], dict[tuple[str, str, str], None]] = defaultdict(dict)
    for mnemonic in sorted({name for text in mnemonics.values() for name in (text or "").split()}):
        if source.compiler == "gcc":  # every form, so that search works in both x86 dialects
            for _, _, insn, form in every_form(db, source, mnemonic):
                key = insn.alternative.instruction_id, insn.alternative.number
                found[key][form.example.partition(" ")] = None
            continue
        for match in mnemonic_matches(db, source, mnemonic):
            for number in match.alternatives or ():
                if match.form:
                    found[match.id, number][match.form.example.partition(" ")] = None
    return found


def runs_code(model: TimingModel) -> bool:
    """Whether a GCC port's hooks, or an LLVM target's C++, may change the figures of a model."""
    cpus = model.cpu_group.cpus
    return bool(cpus) and model.producer_kind != "write" and model.cpu_key(cpus[0]) is not None


def _chain_key(model: TimingModel, match: Match) -> Hashable:
    """A key for an instruction's adjusted latency to a dependent copy of itself.

    Instructions with equal keys get the same adjustment from the compiler's code.
    """
    return tuple(
        (model.producer_key(case, through.defined), model.consumer_key(case, through.used))
        for insn in model.insns(match)
        for through in feeding(insn, insn)
        for case in insn.cases()
    )


class OutcomeLine(NamedTuple):
    """The figures that ``query latency`` gives for one class of an instruction.

    ``row`` is the name of the corresponding row in the heat map.
    """

    row: str | None
    placeholder: bool
    classes: tuple[str, ...]
    latency: int | None
    stage_latency: int | None
    chain: int | None
    chain_if: tuple[tuple[str, int | None], ...]
    throughput: float | None
    uops: int | None
    when: str | None
    via: str | None
    where: Place | None


def outcome_line(scheduled: Scheduled, declared: bool) -> OutcomeLine:
    """The figures of an outcome. With ``declared``, the ``chain`` latency ignores hooks."""
    outcome, instruction = scheduled.outcome, scheduled.insn.instruction
    cost, chained = scheduled.insn.model.cost(scheduled), chain(scheduled, declared=declared)
    return OutcomeLine(
        row=row_name(scheduled),
        placeholder=cost.is_placeholder,
        classes=tuple(dict.fromkeys(_class_names(outcome))),
        latency=cost.latency,
        stage_latency=cost.stage_latency,
        chain=chained.latency,
        chain_if=chained.guarded,
        throughput=cost.throughput,
        uops=cost.uops,
        when=outcome.condition and c_text(outcome.condition),
        via=cost.via,
        # Omit the instruction's own line, since all the instructions of a shape share this record.
        where=None
        if scheduled.undescribed or (instruction and instruction.place == cost.where)
        else cost.where,
    )


def _class_names(outcome: Outcome) -> Iterator[str]:
    """The names of an outcome's classes that have a diagram.

    In a machine model, these are the plain writes left after expanding variants and sequences.
    """
    if outcome.sched_class and (outcome.timing or not outcome.schedule):
        yield outcome.sched_class.name
    if outcome.schedule:
        yield from (leaf.sched_class for leaf in outcome.schedule.leaves if leaf.sched_class)


class Bar(NamedTuple):
    unit: str
    start: int
    cycles: int
    kind: Literal["held", "choice", "reserved"]


class Diagram(NamedTuple):
    """A class's units by cycle. ``complete`` is false if an excerpt omits some of the units."""

    name: str
    kind: str
    latency: int | None
    throughput: float | None
    uops: int | None
    text: str | None
    operand_cycles: object
    bypasses: object
    where: Place
    bars: Sequence[Bar]
    complete: bool
    never_chosen: bool = False


def diagrams(db: Reader, cpu_group: CpuGroup, classes: Sequence[Match]) -> list[Diagram]:
    if timing_model(db, cpu_group).classes_are_shared:
        cpu_group = CpuGroup(cpu_group.source, None, ())
    return [found for match in classes if (found := _diagram(db, cpu_group, match))]


@remembered
def _diagram(db: Reader, cpu_group: CpuGroup, match: Match) -> Diagram | None:
    """A class's diagram. None for a read, alias, variant or sequence, as those have no timing."""
    model = timing_model(db, cpu_group, match.kind)
    timing_id = class_on_model(db, match.id, model.model_id).timing_id
    if timing_id is None:
        return None
    outcome = class_outcomes(db, match.id, model.model_id)[0]
    scheduled = Scheduled(SchedInsn(model, match, (outcome,)), outcome)
    cost, figures = model.cost(scheduled), model.figures(scheduled)
    usage = model.pipeline.usage(outcome)
    return Diagram(
        name=match.name,
        kind=match.kind,
        latency=cost.latency,
        throughput=cost.throughput,
        uops=cost.uops,
        text=usage.text,
        operand_cycles=figures.get(Figure("operand cycles")),
        bypasses=figures.get(Figure("bypasses")),
        where=load(db, Timing, timing_id).place,
        bars=_bars(usage.alternatives or ()),
        complete=usage.alternatives is not None,
    )


def _bars(alternatives: Sequence[Sequence[DeclaredHold]]) -> list[Bar]:
    """A diagram's bars: ``held`` where every alternative takes the unit, otherwise ``choice``."""
    if len(alternatives) == 1:
        return [
            Bar(unit, start, cycles, "reserved" if reserved else "choice" if units[1:] else "held")
            for units, start, cycles, reserved in alternatives[0]
            for unit in units
            if cycles > 0
        ]
    masks: dict[str, list[int]] = defaultdict(lambda: [0] * len(alternatives))
    for number, holds in enumerate(alternatives):
        for (unit,), start, cycles, _ in holds:
            masks[unit][number] |= ((1 << cycles) - 1) << start
    bars = []
    for unit, each in masks.items():
        always, ever = reduce(and_, each), reduce(or_, each)
        bars += [Bar(unit, *run, "held") for run in runs(always)]
        bars += [Bar(unit, *run, "choice") for run in runs(ever & ~always)]
    return sorted(bars, key=lambda bar: bar.start)
