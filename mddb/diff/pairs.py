"""The latencies of pairs that change with an instruction's timing."""

from collections import defaultdict
from collections.abc import Iterator

from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import Match
from mddb.catalog.reader import Reader, remembered
from mddb.diff.changes import Spelled, Value
from mddb.diff.figures import CLASS, Compared, Moved, producer_classes
from mddb.diff.meaning import first_match
from mddb.diff.pairing import stable
from mddb.timing.dependences import dependences
from mddb.timing.model import LATENCY, Figure, OperandPair, SchedInsn, Scheduled, TimingModel
from mddb.timing.outcomes import sched_class


def into_classes(old: SchedInsn, new: SchedInsn) -> Iterator[Moved]:
    """Into each class that a forwarding rule of either side names."""
    classes = [[outcome.sched_class for outcome in insn.outcomes] for insn in (old, new)]
    names = [[each and each.name for each in side] for side in classes]
    if names[0] == names[1] and not new.model.by_operand:
        # The pair of reservations has a row of its own.
        return
    named = {
        (position, sched_class(insn.model.db, consumer).name): None
        for insn in (new, old)
        for outcome in insn.outcomes
        for position, producer in producer_classes(outcome).items()
        for consumer in insn.model.bypasses(producer)
    }
    moved: dict[tuple[int, Value, Value], list[str]] = defaultdict(list)
    for position, name in named:
        was, now = (_into_class(insn, position, name) for insn in (old, new))
        if was and now and was.meaning != now.meaning:
            moved[position, was.text, now.text].append(name)
    for (position, before, after), consumers in moved.items():
        of = f" of def {position}" if position else ""
        field = f"latency{of} into {', '.join(consumers)}"
        yield Moved(Figure("pair", position), field, before, after)


def into_itself(
    old: SchedInsn, new: SchedInsn, before: Compared, after: Compared
) -> Iterator[Moved]:
    """Into a copy of itself and into an add, unless that only repeats its latency."""
    if not new.model.by_operand and before[CLASS] == after[CLASS]:
        return
    moved: dict[tuple[Value, Value], list[str]] = defaultdict(list)
    earlier = {_use_name(pair): pair for pair in old.model.feeding(old, old)}
    for pair in new.model.feeding(new, new):
        if (name := _use_name(pair)) in earlier:
            was, now = _latency(old, old, earlier[name]), _latency(new, new, pair)
            if was.meaning != now.meaning:
                moved[was.text, now.text].append(name)
    plain = before[LATENCY].text, after[LATENCY].text
    for values, uses in moved.items():
        if values != plain:
            field = f"latency into its {', '.join(uses)}" if any(uses) else "latency into itself"
            yield Moved(Figure("pair", 0), field, *values)
    results = _result(old), _result(new)
    if results[0] != results[1] and None not in results and results != plain:
        yield Moved(LATENCY, "latency into an add", *results)


def _use_name(pair: OperandPair | None) -> str:
    return (pair and pair[1].name) or ""


def _result(insn: SchedInsn) -> int | None:
    """What ``summary`` gives, if that is not the instruction's own latency."""
    if len(insn.outcomes) > 1 or insn.model.producer_kind != "itinerary":
        return None
    costs = insn.model.result_costs(Scheduled(insn, insn.outcomes[0]))
    return max((cost.latency for cost in costs if cost.latency is not None), default=None)


def _into_class(producer: SchedInsn, position: int, name: str) -> Spelled | None:
    model = producer.model
    if (match := _classes(model.db, model).get(name)) is None:
        return None
    consumer = next(iter(model.insns(match)))
    uses = consumer.operands.uses
    return _latency(
        producer, consumer, (RegOperand(None, None, position), uses[0]) if uses else None
    )


def _latency(producer: SchedInsn, consumer: SchedInsn, operands: OperandPair | None) -> Spelled:
    found = dependences(producer, consumer, operands)
    return first_match([(each.condition, each.cost.latency) for each in found])


@remembered
def _classes(db: Reader, model: TimingModel) -> dict[str, Match]:
    """The model's classes, but for those whose names another edit would change."""
    ids = db.column("diff/classes", source=model.source.id, model=model.model_id)
    classes = (sched_class(db, key) for key in ids)
    return {c.name: Match(c.id, c.name, c.kind) for c in classes if stable(c.name) == c.name}
