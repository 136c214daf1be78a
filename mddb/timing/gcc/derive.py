"""Fills a GCC source's derived tables: its CPUs, and each insn's reservations on each CPU.

The *selector* is the attribute that selects the CPU, and each of its values is a *model*.
Alternatives that get the same reservations on every model share a *signature*.
"""

import json
from functools import cache
from pathlib import PurePosixPath

from sqlalchemy import Connection

from mddb.catalog.entities import load_all, load_expressions
from mddb.catalog.reader import Reader, remembered
from mddb.conditions.diagram import TooComplexError
from mddb.description.scheduling import SchedClass, Timing
from mddb.queries import sql
from mddb.schema import derived, instructions, scheduling
from mddb.schema.sources import Layer, source_detail
from mddb.store.inserting import (
    ExpressionWriter,
    first_free_id,
    insert,
    raw_connection,
    set_column,
)
from mddb.timing.gcc.solver import Solver
from mddb.timing.gcc.solver.models import asked_values
from mddb.timing.gcc.solver.port import PortDeclarations, blamed
from mddb.timing.gcc.solver.scope import AttributeScope

# The limit on the solver's work for one source.
MAX_STEPS = 10_000_000


def derive(connection: Connection, source_id: int) -> None:
    """Write the derived rows. Equivalent alternatives are grouped, and each group solved once."""
    db = Reader(raw_connection(connection))
    stored = load_expressions(db, source_id)  # one query is quicker than loading lazily
    expressions = ExpressionWriter(connection, source_id, Layer.DERIVED, stored)
    solver = Solver(db, source_id, MAX_STEPS)
    try:
        _group_alternatives(connection, solver)
        _write_all(connection, solver, expressions)
    except TooComplexError as error:
        # No single condition is at fault, so cite the last reservation.
        places = (each.place for each in reversed(solver.port.reservations))
        raise blamed(error, next(filter(None, places), None)) from None


def _group_alternatives(connection: Connection, solver: Solver) -> None:
    """Store the groups of equivalent alternatives, unless the stored groups are still valid.

    They are valid if the reservations still read the same attributes and operand tests.
    """
    source_id, inputs = solver.port.source.id, solver.matcher.grouping.fingerprint
    if solver.port.db.column("store/details", source=source_id, kind="grouped_by") != [inputs]:
        set_column(connection, instructions.alternative.c.alike_id, solver.alike())
        replacement = source_detail.insert().prefix_with("OR REPLACE")
        connection.execute(replacement.values((source_id, "grouped_by", 0, inputs)))


def _write_all(connection: Connection, solver: Solver, expressions: ExpressionWriter) -> None:
    first = first_free_id(connection, scheduling.model)
    names = [model.name or _port_name(solver.port) for model in solver.models.all]
    model_ids = {name: first + position for position, name in enumerate(names)}
    members = _members(solver, list(model_ids.values()))
    _write_models(connection, solver, model_ids, members)
    _write_cpus(connection, solver, model_ids)
    _write_members(connection, solver.port, members)
    _write_outcomes(connection, solver, expressions, list(model_ids.values()))


def _files(port: PortDeclarations) -> dict[str, int]:
    """A map from the path of each of the port's files to the file's id, in reading order."""
    return dict(port.rows("files"))


@remembered
def _timing_ids(db: Reader, source_id: int) -> dict[int | None, int]:
    """A map from each reservation's id to the id of its first timing."""
    return {each.class_id: each.id for each in reversed(load_all(db, Timing, source_id))}


def _port_name(port: PortDeclarations) -> str:
    """A port's name, taken from its main ``.md`` file rather than from the source's name."""
    paths = [PurePosixPath(path) for path in _files(port) if path.endswith(".md")]
    main = [path for path in paths if path.stem == path.parent.name]
    main += [path for path in paths if path.name != "common.md"]
    return main[0].stem if main else port.source.name.partition("@")[0].rpartition("/")[2]


def _members(solver: Solver, model_ids: list[int]) -> dict[int, list[SchedClass]]:
    """The reservations of each model, by model id. Any that is named but not defined is omitted."""
    members: dict[int, list[SchedClass]] = {key: [] for key in model_ids}
    may_mix_ports = solver.port.source.kind == "excerpt" and solver.selector is not None
    timed = _timing_ids(solver.port.db, solver.port.source.id)
    for reservation in solver.port.reservations:
        if reservation.condition or reservation.id in timed:
            try:
                models = solver.models_of(reservation.id)
                solver.diagrams.spend(len(model_ids))
            except TooComplexError as error:
                raise blamed(error, reservation.place) from None
            # An excerpt can mix ports with different selectors. A reservation that does not test
            # this selector may be from another port, so it is put in no model.
            if (
                may_mix_ports
                and len(models) == len(model_ids)
                and not _tests_selector(solver, reservation)
            ):
                continue
            for model in models:
                members[model_ids[model.position]].append(reservation)
    return members


def _tests_selector(solver: Solver, reservation: SchedClass) -> bool:
    asked = asked_values(reservation.condition) if reservation.condition else ()
    return any(solver.selector and attribute == solver.selector.name for attribute, _ in asked)


def _selector_place(solver: Solver) -> tuple[int | None, int | None]:
    place = solver.selector.place if solver.selector else None
    return (_files(solver.port)[place.path], place.line) if place else (None, None)


def _write_models(
    connection: Connection,
    solver: Solver,
    model_ids: dict[str, int],
    members: dict[int, list[SchedClass]],
) -> None:
    file_id, line = _selector_place(solver)
    rows = [
        {
            "id": key,
            "source_id": solver.port.source.id,
            "name": name,
            "kind": "automaton" if members[key] else "none",
            "attribute_id": (solver.selector and solver.selector.id) or None,
            "file_id": file_id,
            "line": line,
        }
        for name, key in model_ids.items()
    ]
    connection.execute(scheduling.model.insert(), rows)


def _write_cpus(connection: Connection, solver: Solver, model_ids: dict[str, int]) -> None:
    cpus: dict[str, tuple[object, ...]] = {}
    if solver.selector:
        tunes = solver.port.rows("tune_names", attribute=solver.selector.name)
        for name, value, file_id, line in tunes:
            if value in model_ids:
                cpus.setdefault(name, ("tune", model_ids[value], file_id, line))
    place = _selector_place(solver)
    for name, key in model_ids.items():
        cpus.setdefault(name, ("value" if solver.selector else "port", key, *place))
    if solver.port.source.kind == "excerpt" and not solver.selector:
        return  # An excerpt with no selector does not prove that the port has only one CPU.
    numbered = enumerate(cpus.items(), first_free_id(connection, scheduling.cpu))
    rows = [(key, solver.port.source.id, name, *rest) for key, (name, rest) in numbered]
    insert(connection, scheduling.cpu, rows)


def _write_members(
    connection: Connection, port: PortDeclarations, members: dict[int, list[SchedClass]]
) -> None:
    pairs = [(each.id, key) for key, reservations in members.items() for each in reservations]
    timing_of = _timing_ids(port.db, port.source.id).get
    classes = sorted((each, key, timing_of(each), None, None, None) for each, key in pairs)
    insert(connection, derived.class_model, classes)
    asked = {
        (each.id, attribute, value)
        for each in port.reservations
        if each.condition is not None
        for attribute, value in asked_values(each.condition)
    }
    insert(connection, derived.class_attribute, sorted(asked))


def _write_outcomes(
    connection: Connection, solver: Solver, expressions: ExpressionWriter, model_ids: list[int]
) -> None:
    port, scope_of = solver.port, solver.matcher.grouping.scope
    first_id = first_free_id(connection, derived.signature)
    signatures: dict[tuple[int, ...], int] = {}

    @cache
    def signature_of(scope: AttributeScope) -> int:
        """The id of the signature for a scope's outcomes on all the models."""
        return signatures.setdefault(solver.matcher.match(scope), first_id + len(signatures))

    firsts = port.alternatives(key for (key,) in port.rows("first_of_groups"))
    of_alternatives = {each.id: signature_of(scope_of(each)) for each in firsts}
    roles = port.rows("role_operands")
    alternatives = {each.id: each for each in port.alternatives(row[1] for row in roles)}
    of_roles = {}
    for key, alternative_id, operands in roles:
        narrowing = tuple(map(tuple, json.loads(operands)))
        of_roles[key] = signature_of(scope_of(alternatives[alternative_id], narrowing))

    timing_of = _timing_ids(port.db, port.source.id).get
    tails = [
        [
            (rank, expressions.add(when), each and each.id, each and timing_of(each.id), None, None)
            for rank, (each, when) in enumerate(outcomes)
        ]
        for outcomes in solver.matcher.outcomes
    ]
    expressions.flush()
    insert(connection, derived.signature, [(key, port.source.id) for key in signatures.values()])
    rows = (
        (key, model_id, *tail)
        for positions, key in signatures.items()
        for model_id, position in zip(model_ids, positions, strict=True)
        for tail in tails[position]
    )
    insert(connection, derived.outcome, rows)
    set_column(connection, instructions.role_use.c.signature_id, of_roles)
    set_column(connection, instructions.alternative.c.signature_id, of_alternatives)
    connection.exec_driver_sql(sql("store/follow_signatures"), {"source": port.source.id})
