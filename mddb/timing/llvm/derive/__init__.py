"""Resolves an LLVM source's instructions and classes on each of its models, as tblgen does.

The results are outcomes. Each has a condition, and a schedule: the resolved writes and reads with
their totals, like an MCSchedClassDesc. Instructions with the same outcomes on every model share one
signature, and the outcomes are stored for that signature.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from mddb.catalog.entities import load_all, load_expressions
from mddb.catalog.reader import Reader
from mddb.description.scheduling import Forwarding, Model, SchedClass, Timing, Unit
from mddb.queries import sql
from mddb.store.inserting import raw_connection
from mddb.timing.llvm.declared import Ids, SchedKey, SchedModels
from mddb.timing.llvm.derive.proc_model import ProcModel, ReadWriteLists, VariantOutcomes
from mddb.timing.llvm.derive.schedules import DerivedRows, OutcomeRow, WriteTotals
from mddb.timing.llvm.derive.variants import OperandRW, SettledTest, VariantConditions


def derive(connection: Connection, source_id: int) -> None:
    """Write a source's derived rows. The source must not have any yet."""
    db = Reader(raw_connection(connection))
    declared = SchedModels(db, source_id)
    expressions = load_expressions(db, source_id)
    condition_ids = {case.condition_id for cases in declared.cases.values() for case in cases}
    conditions = VariantConditions(expressions, filter(None, condition_ids))
    output = DerivedRows(connection, source_id, expressions)
    lists = ReadWriteLists(declared)
    proc_models = {
        model.id: ProcModel(declared, model, lists, conditions, output)
        for model in declared.models
        if model.kind in ("machine_model", "both")
    }
    _add_instructions(declared, proc_models, conditions, output)
    _add_classes(declared, proc_models.values(), output)
    output.flush()


def derive_numbers(connection: Connection, source_id: int) -> None:
    """Recompute each schedule's totals, after an edit that changed only numbers."""
    db = Reader(raw_connection(connection))
    timings = {each.id: each for each in load_all(db, Timing, source_id)}
    units = load_all(db, Unit, source_id)
    rows = []
    for model in load_all(db, Model, source_id):
        totals = WriteTotals(model, units, timings).totals
        writes: defaultdict[int, dict[int, Ids]] = defaultdict(dict)
        for schedule, position, timing in db.rows("timing/schedule_steps", model=model.id):
            by_position = writes[schedule]
            if timing is not None:
                by_position[position] = (*by_position.get(position, ()), timing)
        rows += [
            {"id": key, **totals(tuple(by_position.values()))._asdict()}
            for key, by_position in writes.items()
        ]
    db.connection.executemany(sql("store/schedule_totals"), rows)


def _add_instructions(
    declared: SchedModels,
    proc_models: Mapping[int, ProcModel],
    conditions: VariantConditions,
    output: DerivedRows,
) -> None:
    """Group the instructions into signatures, and record their outcomes on each model."""
    for sched_key, instructions in declared.instructions.items():
        overrides = declared.inst_rws(sched_key)
        resolved = {key: m.resolve(sched_key, overrides.get(key)) for key, m in proc_models.items()}
        varying = [each for each in resolved.values() if isinstance(each, VariantOutcomes)]
        on_opcode = sorted({key for each in varying for key in each.on_opcode})
        for group in _group_by_opcode_tests(instructions, on_opcode, conditions):
            signature = output.add_signature(group)
            for model in declared.models:
                outcomes = resolved.get(model.id, [])
                if isinstance(outcomes, VariantOutcomes):
                    outcomes = outcomes.outcomes(instructions[group[0]])
                if model.uses_itineraries:
                    outcomes = _with_itinerary(declared, sched_key, model, outcomes)
                output.add_outcomes(signature, model.id, outcomes)


def _group_by_opcode_tests(
    instructions: Mapping[int, str], on_opcode: Sequence[int], conditions: VariantConditions
) -> list[list[int]]:
    """The instructions' alternative ids, grouped by the results of the conditions' opcode tests."""
    if not on_opcode or len(instructions) == 1:
        return [list(instructions)]
    groups: defaultdict[tuple[SettledTest, ...], list[int]] = defaultdict(list)
    for alternative_id, name in instructions.items():
        groups[tuple([conditions.settle(key, name) for key in on_opcode])].append(alternative_id)
    return list(groups.values())


def _with_itinerary(
    declared: SchedModels, sched_key: SchedKey, model: Model, outcomes: list[OutcomeRow]
) -> list[OutcomeRow]:
    if sched_key.itinerary is None:
        return [outcome._replace(sched_class=None) for outcome in outcomes]
    timing = declared.entries.get((sched_key.itinerary, model.id))
    return [
        outcome._replace(sched_class=sched_key.itinerary, timing=timing)
        for outcome in outcomes or [OutcomeRow()]
    ]


def _add_classes(
    declared: SchedModels, proc_models: Iterable[ProcModel], output: DerivedRows
) -> None:
    """Record each model's classes, and the outcomes of each write and read taken by itself."""
    for (key, model), entry in declared.entries.items():
        if model is not None:
            output.add_class(key, model, entry)
    listed, overridden = _count_instructions(declared)
    reached = {proc_model: declared.reached(proc_model.id) for proc_model in proc_models}
    for row in declared.classes.values():
        if row.kind == "itinerary":
            continue
        signature = None
        operand = OperandRW(row.id, (row.id,))
        for proc_model, used in reached.items():
            belongs = row.id in used or row.model_id == proc_model.id
            if not belongs and row.model_id is not None:
                continue
            resolve = _variant_outcomes if row.id in proc_model.varying else _plain_outcomes
            outcomes, timing = resolve(row, operand, proc_model, belongs)
            if outcomes:
                signature = signature or output.add_signature()
                counts = listed.get(row.id, 0), overridden.get((row.id, proc_model.id), 0)
                output.add_class(row.id, proc_model.id, timing, signature, counts)
                output.add_outcomes(signature, proc_model.id, outcomes)


def _count_instructions(
    declared: SchedModels,
) -> tuple[Counter[int], Counter[tuple[int, int | None]]]:
    """Two counts of instructions.

    The first counts the instructions that list each class. The second, by class and model, counts
    how many of those instructions an InstRW overrides.
    """
    listed: Counter[int] = Counter()
    overridden: Counter[tuple[int, int | None]] = Counter()
    for sched_key, instructions in declared.instructions.items():
        models = declared.inst_rws(sched_key)
        for key in set(sched_key.classes):
            listed[key] += len(instructions)
            for model in models:
                overridden[key, model] += len(instructions)
    return listed, overridden


def _plain_outcomes(
    row: SchedClass, operand: OperandRW, proc_model: ProcModel, belongs: bool
) -> tuple[list[OutcomeRow], int | None]:
    """The outcome of a class without variants, and its timing id if it has exactly one timing."""
    numbers = _numbers(row, operand, proc_model, belongs)
    if not numbers:
        return [], None
    if row.kind == "read":
        return [OutcomeRow(None, row.id, proc_model.schedules.add((), (operand,)))], None
    outcome = OutcomeRow(None, row.id, proc_model.schedules.add((operand,), ()))
    return [outcome], numbers[0].id if len(numbers) == 1 else None


def _variant_outcomes(
    row: SchedClass, unresolved: OperandRW, proc_model: ProcModel, belongs: bool
) -> tuple[list[OutcomeRow], int | None]:
    """The outcomes of a class with variants, and a timing id if it resolves to a single timing."""
    transitions = proc_model.transitions(unresolved.members)
    operands = [operand for transition in transitions for operand in transition.operands]
    numbers = [_numbers(row, operand, proc_model, belongs) for operand in operands]
    if not any(numbers):
        return [], None
    outcomes = proc_model.class_outcomes(row.id, transitions)
    has_one_timing = row.kind == "write" and len(outcomes) == len(numbers) == len(numbers[0]) == 1
    return outcomes, numbers[0][0].id if has_one_timing else None


def _numbers(
    row: SchedClass, operand: OperandRW, proc_model: ProcModel, belongs: bool
) -> Sequence[Timing | Forwarding]:
    """A write's timings, or a read's ReadAdvance, on the model.

    Empty unless the class belongs to the model, or one of those records was declared for the model.
    """
    numbers: Sequence[Timing | Forwarding]
    if row.kind == "read":
        advance = proc_model.leaves.advance(operand.members[0])
        numbers = (advance,) if advance else ()
    else:
        numbers = proc_model.schedules.steps(operand) or ()
    return numbers if belongs or any(number.model_id == proc_model.id for number in numbers) else ()
