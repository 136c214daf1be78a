"""The report's heat maps, which show the latency from each producer to each consumer.

The *class map* has the declared latencies between scheduling classes. The *role map* has the
latencies between sample instructions of each role, after the compiler's hooks have adjusted them.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from mddb.catalog.entities import load
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import Match
from mddb.conditions.text import c_text
from mddb.description.instructions import Instruction
from mddb.description.place import Place
from mddb.names import shared_prefix, with_alternative
from mddb.relations import group_by
from mddb.timing.dependence import dependence
from mddb.timing.model import (
    FORWARDING_RULES,
    SOLE_OPERAND,
    DepCost,
    SchedInsn,
    Scheduled,
    Through,
    TimingModel,
)
from mddb.timing.outcomes import Outcome

NO_RESERVATION = "(no reservation)"
_NO_READ = "(no read)"
_NO_ROLE = "other"

MAX_CELLS = 250_000

_KeyOf = Callable[[Scheduled, RegOperand], Hashable]


class CellCase(NamedTuple):
    """A pair's latency under one condition, with the fields of a row of ``query latency``.

    ``where`` is None if it equals the producer's `Member.where`. For a read advance, it is compared
    with the consumer's instead.
    """

    latency: int | None
    when: str | None
    via: str | None
    where: Place | None
    without_rule: int | None
    guard_where: Place | None
    declared: int | None
    adjusted_where: str | None
    note: str | None


Cell = tuple[CellCase, ...]


class Member(NamedTuple):
    """A producer or consumer in a map.

    In the class map, it is a class or one operand of a class. In the role map, it is an
    instruction.

    example      the instruction that supplies the operands
    stand_in     true for the placeholders "(no reservation)" and "(no read)"
    declared_as  in the role map, the name of the corresponding member of the class map
    """

    name: str
    sched_class: str
    where: Place | None
    example: str | None = None
    stand_in: bool = False
    role: str | None = None
    declared_as: str | None = None


class HeatMap(NamedTuple):
    """A table of latencies. Members with equal cells share a row or a column.

    ``prefix`` is a common prefix that labels may omit. If there is no map, ``absent`` says why.
    """

    producers: str = ""
    consumers: str = ""
    prefix: str = ""
    rows: Sequence[Sequence[Member]] = ()
    columns: Sequence[Sequence[Member]] = ()
    cells: Sequence[Sequence[Cell]] = ()
    absent: str | None = None


class End(NamedTuple):
    """A `Member`, with the insn and operand that are passed to the timing model for it.

    Ends with an equal ``key`` have equal latencies.
    """

    member: Member
    insn: SchedInsn
    operand: RegOperand
    key: Hashable


def class_map(
    model: TimingModel,
    classes: Sequence[Match],
    uncovered: SchedInsn | None,
    usage: Counter[str],
) -> HeatMap:
    """The map of declared latencies between classes.

    ``uncovered`` is a sample insn with no reservation. If given, it adds a row and a column for
    such insns. ``usage`` counts the instructions of each class.
    """

    def of_kind(kind: str) -> list[SchedInsn]:
        return [insn for match in classes if match.kind == kind for insn in model.insns(match)]

    producers: dict[object, End] = {}
    for insn in of_kind(model.producer_kind):
        for end in _ends(insn, insn.operands.defs, model.producer_key):
            producers.setdefault((end.member.name, end.key), end)
    consumers: dict[object, End] = {}
    for insn in of_kind(model.consumer_kind):
        for end in _ends(insn, insn.operands.uses, model.consumer_key):
            consumers.setdefault(end.member.name, end)
    rows, columns = list(producers.values()), list(consumers.values())
    if model.consumer_kind == "read":
        plain = SchedInsn(model, Match(0, _NO_READ, "read"), (Outcome(),))
        (end,) = _ends(plain, [SOLE_OPERAND], model.consumer_key)
        columns.insert(0, end._replace(member=Member(_NO_READ, _NO_READ, None, stand_in=True)))
    if rows and uncovered:
        member = Member(NO_RESERVATION, NO_RESERVATION, None, uncovered.name, stand_in=True)
        silent = End(member, uncovered._replace(outcomes=(Outcome(),)), SOLE_OPERAND, None)
        rows.append(silent)
        columns.append(silent)
    return _heat_map(model, rows, columns, usage)


def role_map(
    model: TimingModel, roles: Mapping[str, Sequence[Match]], others: Sequence[Match]
) -> HeatMap | None:
    """The map of adjusted latencies between roles, with one instruction for each class of a role.

    ``others`` are further candidate producers. Each of their classes that is not yet in the map
    gets a row if the compiler's code adjusts its latency. The result is None if the compiler's code
    adjusts no latency at all.
    """
    return model.with_final_keys(lambda: _role_map(model, roles, others))


def _role_map(
    model: TimingModel, roles: Mapping[str, Sequence[Match]], others: Sequence[Match]
) -> HeatMap | None:
    producers: dict[str, End] = {}
    consumers: dict[str, End] = {}
    for role, insn in _examples(model, roles):
        defs, uses = insn.operands
        last = insn.cases()[-1]
        for operand in defs[:1]:
            end = _role_end(role, insn, operand, row_name(last), model.producer_key)
            producers.setdefault(end.member.name, end)
        for operand in uses:
            end = _role_end(role, insn, operand, _column_name(last, operand), model.consumer_key)
            consumers.setdefault(end.member.name, end)
    distinct = {end.key: end for end in consumers.values()}.values()
    adjusted: dict[Hashable, bool] = {}

    def is_adjusted(producer: End) -> bool:
        if producer.key not in adjusted:
            cases = (case for consumer in distinct for case in _cell(producer, consumer))
            adjusted[producer.key] = any(x.latency != x.declared or x.note for x in cases)
        return adjusted[producer.key]

    seen = {end.member.declared_as for end in producers.values()}
    for insn in (insn for match in others for insn in model.insns(match)):
        name = row_name(insn.cases()[0]) if len(insn.outcomes) == 1 else None
        if name and name not in seen and insn.operands.defs:
            seen.add(name)
            end = _role_end(_NO_ROLE, insn, insn.operands.defs[0], name, model.producer_key)
            if is_adjusted(end):
                producers[end.member.name] = end
    if not any(map(is_adjusted, producers.values())):
        return None
    # Use each `End`'s name as its key, so that its cells are computed separately. Ends with equal
    # latencies may still cite different lines.
    rows, columns = (
        [end._replace(key=name) for name, end in ends.items()] for ends in (producers, consumers)
    )
    found = _heat_map(model, rows, columns, Counter())
    return found._replace(producers="producer", consumers="consumer", prefix="")


def _examples(
    model: TimingModel, roles: Mapping[str, Sequence[Match]]
) -> Iterator[tuple[str, SchedInsn]]:
    """Yield (role, insn) for the first instruction of each class of each role.

    Classes that were only guessed for a role have no instructions, and are skipped.
    """
    for role, matches in roles.items():
        for match in matches:
            if match.role_uses:
                first = match._replace(role_uses=match.role_uses[:1])
                yield from ((role, insn) for insn in model.insns(first))


def _role_end(
    role: str, insn: SchedInsn, operand: RegOperand, declared_as: str | None, key_of: _KeyOf
) -> End:
    instruction, number, cases = insn.instruction, insn.number, insn.cases()
    if instruction is None:
        use = insn.match.role_uses[0]
        instruction, number = load(insn.model.db, Instruction, use.instruction_id), use.alternative
    member = Member(
        name=f"{role}: {declared_as or instruction.name}",
        sched_class=cases[-1].class_name or insn.name,
        where=None,
        example=with_alternative(
            instruction.name, number if len(instruction.alternatives) > 1 else None
        ),
        role=role,
        declared_as=declared_as,
    )
    return End(member, insn, operand, tuple(key_of(case, operand) for case in cases))


def _column_name(scheduled: Scheduled, operand: RegOperand) -> str | None:
    """The name of the class map's column for one operand of an instruction."""
    schedule, name = scheduled.outcome.schedule, scheduled.class_name
    if scheduled.insn.model.consumer_kind == "reservation":
        return name or NO_RESERVATION
    if scheduled.insn.model.consumer_kind == "read":
        read = schedule.reads.get(operand.position) if schedule else None
        return read.name if read else _NO_READ
    return name and _operand_name(name, operand)


def row_name(scheduled: Scheduled) -> str | None:
    """The name of the class map's row that gives an instruction its latency."""
    insn, schedule, name = scheduled.insn, scheduled.outcome.schedule, scheduled.class_name
    if insn.model.producer_kind == "reservation":
        return name or NO_RESERVATION
    if insn.model.producer_kind == "write":
        return schedule.slowest.name if schedule and schedule.slowest else None
    defs = insn.operands.defs
    return _operand_name(name, defs[0]) if name and defs else None


def class_names(insn: SchedInsn) -> tuple[str, ...]:
    """The names of the classes that an insn can get, and of its rows and columns in the map."""
    return tuple(dict.fromkeys(name for outcome in insn.outcomes for name in _names(insn, outcome)))


def _names(insn: SchedInsn, outcome: Outcome) -> Iterator[str]:
    defs, uses = insn.operands
    if named := outcome.sched_class:
        yield named.name
        if named.kind == insn.model.producer_kind == "itinerary":
            yield from (_operand_name(named.name, each) for each in (*defs, *uses))
    elif insn.model.producer_kind == "reservation":
        yield NO_RESERVATION
    for position, write in outcome.schedule.writes.items() if outcome.schedule else ():
        # For a role, skip the writes of defs that are not part of it, such as the flags.
        if not insn.match.role_uses or any(each.position == position for each in defs):
            yield write.name
            yield from (leaf.sched_class for leaf in write.leaves if leaf.sched_class)
    reads = outcome.schedule.reads if outcome.schedule else {}
    yield from (read.name for read in reads.values())
    if insn.model.consumer_kind == "read" and any(use.position not in reads for use in uses):
        yield _NO_READ


def _operand_name(class_name: str, operand: RegOperand) -> str:
    return f"{class_name} op{operand.operand}"


def _ends(insn: SchedInsn, operands: Sequence[RegOperand], key_of: _KeyOf) -> Iterator[End]:
    """The rows or columns that a class adds to a map: one per itinerary operand, or else one."""
    if insn.instruction:
        # Keep only the last, unconditional outcome. The instruction is here only to supply operands
        # for an itinerary class, so its variants do not matter.
        insn = insn._replace(outcomes=insn.outcomes[-1:])
    cases, where = insn.cases(), _defining_line(insn)
    for operand in operands:
        member = Member(insn.name, insn.name, where)
        if insn.instruction:
            if operand.operand is None:
                continue
            name = _operand_name(insn.name, operand)
            member = member._replace(name=name, example=insn.instruction.name)
        key = tuple((case.outcome.condition, key_of(case, operand)) for case in cases)
        # Never merge a variant class with another class, since its cases cite their own lines.
        yield End(member, insn, operand, (key, insn.name) if len(cases) > 1 else key)


def _defining_line(insn: SchedInsn) -> Place | None:
    first, last = insn.cases()[0], insn.cases()[-1]
    if insn.match.kind == "read":
        read = first.outcome.schedule.reads.get(0) if first.outcome.schedule else None
        return read.advance.place if read and read.advance else None
    return insn.model.cost(last).where


def _heat_map(
    model: TimingModel, producers: Sequence[End], consumers: Sequence[End], usage: Counter[str]
) -> HeatMap:
    """The map from producers to consumers. Each row and column lists its most used class first."""
    nouns = model.producer_kind, model.consumer_kind
    if model.producer_kind == "itinerary":
        nouns = "itinerary result", "itinerary operand"
    if not producers or not consumers:
        return HeatMap(absent=f"There is no map, since this CPU has no {nouns[bool(producers)]}s.")
    rows, columns = (list(group_by(x, attrgetter("key")).values()) for x in (producers, consumers))
    if len(rows) * len(columns) > MAX_CELLS:
        return HeatMap(
            absent=f"The map would have more than {MAX_CELLS:,} different cells;"
            " ask `mddb query latency` for the pairs that you need."
        )
    by_row = group_by(rows, lambda row: tuple(_cell(row[0], column[0]) for column in columns))
    order = sorted(by_row, key=_slowness)
    by_column = group_by(range(len(columns)), lambda at: tuple(cells[at] for cells in order))
    names = [end.member.name for end in (*producers, *consumers) if not end.member.stand_in]
    return HeatMap(
        *nouns,
        _usual_prefix(names),
        [_members(chain(*by_row[cells]), usage) for cells in order],
        [
            _members(chain(*(columns[at] for at in indexes)), usage)
            for indexes in by_column.values()
        ],
        list(zip(*by_column, strict=True)),
    )


def _usual_prefix(names: Sequence[str]) -> str:
    """The longest prefix shared by at least 80% of the names, so a few odd names do not hide it."""
    ordered = sorted(set(names))
    most = len(ordered) - len(ordered) // 5
    runs = (ordered[at : at + most] for at in range(len(ordered) - most + 1))
    return max(map(shared_prefix, runs), key=len)


def _members(ends: Iterable[End], usage: Counter[str]) -> list[Member]:
    def rank(end: End) -> int:
        return 1 if end.member.stand_in else -usage[end.member.name]

    return [end.member for end in sorted(ends, key=rank)]


def _slowness(cells: Sequence[Cell]) -> tuple[bool, int]:
    known = [case.latency for case in chain(*cells) if case.latency is not None]
    return not known, max(known, default=0)


def _cell(producer: End, consumer: End) -> Cell:
    through = Through(producer.operand, consumer.operand)
    found = dependence(producer.insn, consumer.insn, through, declared=not producer.member.role)
    return tuple(
        CellCase(
            case.cost.latency,
            case.condition and c_text(case.condition),
            case.cost.via,
            None if _cites_a_member(case.cost, producer, consumer) else case.cost.where,
            case.cost.default if case.cost.via in FORWARDING_RULES else None,
            case.cost.guard_where,
            case.cost.declared,
            case.cost.adjusted_where,
            case.cost.note,
        )
        for case in found
    )


def _cites_a_member(cost: DepCost, producer: End, consumer: End) -> bool:
    """Whether a cost cites the line that its producer or consumer already has in `Member.where`."""
    if cost.via == "bypass" or producer.member.role:
        return False
    member_line = (consumer if cost.via == "read-advance" else producer).member.where
    # Also true for a fallback from "(no reservation)". That member has no line, and the cost cites
    # the line of an arbitrary sample insn.
    return cost.where == member_line or (member_line is None and cost.via == "fallback")
