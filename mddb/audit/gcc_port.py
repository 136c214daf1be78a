"""The facts that audit rules need from a GCC port, such as which reservations are never chosen."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from mddb.audit.source import AuditedSource
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.conditions.diagram import FALSE, Node, bits
from mddb.conditions.logic import conjuncts
from mddb.description.expr import Expr, is_negated
from mddb.description.place import Place
from mddb.relations import group_by
from mddb.timing.gcc.model import solver
from mddb.timing.gcc.solver import Solver
from mddb.timing.gcc.solver.c_tests import walk
from mddb.timing.gcc.solver.scope import AttributeScope

# The type of the insns that emit no code. Hooks that assert insn_has_dfa_reservation_p skip them.
GHOST = "ghost"
# Reservations common to all CPUs count as a fallback model if they cover this share of the insns.
FALLBACK_SHARE = 0.25


class InsnReservation(NamedTuple):
    """A ``define_insn_reservation``. ``reached`` is true if some instruction can get it."""

    id: int
    name: str
    place: Place
    latency: int | None
    regexp: str | None
    reached: bool
    models: frozenset[int]

    @property
    def labelled(self) -> str:
        return f"{self.name} (latency {'unknown' if self.latency is None else self.latency})"

    def is_timed_as(self, other: "InsnReservation") -> bool:
        units, others = ("".join((each.regexp or "").split()) for each in (self, other))
        return (self.latency, units) == (other.latency, others)


class Dead(NamedTuple):
    """The reason why a reservation is never chosen.

    ``takers``: a minimal set of earlier reservations that together match all of its cases. Empty if
      its condition is impossible.
    ``by_actual_values``: true if it is shadowed only for the attribute values that the port's
      defaults and insns really give, and not for all declared values.
    """

    takers: tuple[InsnReservation, ...] = ()
    by_actual_values: bool = False


class GroupedInsn(NamedTuple):
    """An insn, with the properties of one of its alternatives.

    ``enabling``: the alternative's values of the attributes that ``enabled`` depends on.
    ``requirement_id``: the CPU features that the alternative needs to be enabled.
    ``prints``: false if the alternative is only split, or emits nothing.
    """

    id: int
    name: str
    place: Place
    condition: str | None
    enabling: str | None
    requirement_id: int | None
    prints: bool


class InsnGroup(NamedTuple):
    """Alternatives that have the same outcomes and the same values of the tested attributes.

    ``signature`` is the id shared by alternatives with equal outcomes on every model. ``scope``
    evaluates attributes and conditions for the group's first alternative.
    """

    signature: int
    scope: AttributeScope
    insns: list[GroupedInsn]


class AuditedPort(AuditedSource):
    """A GCC port under audit.

    A reservation's *key* is its class id; ids increase in reading order. An insn's *type* is its
    value of `type_attribute`. A `Node` is a condition in the form of a decision diagram.
    """

    @cached_property
    def solver(self) -> Solver:
        return solver(self.db, self.id)

    @cached_property
    def reservations(self) -> dict[int, InsnReservation]:
        """The reservations by id, in reading order. Those named but not defined are left out."""
        on = defaultdict(set)
        for class_id, model_id in self.rows("audit/reservation_models"):
            on[class_id].add(model_id)
        return {
            key: InsnReservation._make((key, *declared, frozenset(on[key])))
            for key, *declared in self.rows("audit/reservations")
        }

    @cached_property
    def conditions(self) -> dict[int, Expr]:
        """Each reservation's condition as written, by id. An excerpt may lack some conditions."""
        written = self.solver.port.reservations if self.reservations else ()
        return {each.id: each.condition for each in written if each.condition is not None}

    @cached_property
    def model_groups(self) -> dict[tuple[int, ...], list[InsnReservation]]:
        """A map from each group of models with identical reservations to those reservations.

        A group is a tuple of model ids. The reservations are in reading order.
        """
        by_model = defaultdict(list)
        for reservation in self.reservations.values():
            for model_id in reservation.models:
                by_model[model_id].append(reservation.id)
        alike = group_by(sorted(by_model), lambda model_id: tuple(by_model[model_id]))
        return {tuple(ids): [self.reservations[key] for key in keys] for keys, ids in alike.items()}

    @cached_property
    def empty_models(self) -> set[int]:
        """The ids of the models with no reservations of their own and no fallback model."""
        specific = (
            each for each in self.reservations.values() if len(each.models) < len(self.models)
        )
        others = self.models.keys() - {key for each in specific for key in each.models}
        return {
            key
            for key, share in self.rows("audit/covered", models=json.dumps([*others]))
            if self.models[key].kind == "none" or (share is not None and share < FALLBACK_SHARE)
        }

    @cached_property
    def type_attribute(self) -> str:
        """The name of the attribute that most reservations test, usually "type"; "" if none."""
        return next(iter(self.solver.matcher.key_attributes if self.conditions else ()), "")

    @cached_property
    def memory_attribute(self) -> str | None:
        """The attribute that tells whether an operand is in memory, if the port has one."""
        attributes = self.solver.port.attributes.values()
        return next((each.name for each in attributes if {"none", "load"} <= {*each.values}), None)

    @cached_property
    def tested(self) -> dict[int, list[str]]:
        """By reservation id, the names of the non-numeric insn attributes that it tests."""
        of_insn = {
            name
            for name, attribute in self.solver.port.attributes.items()
            if attribute.values and not attribute.const and attribute != self.solver.selector
        }
        return {
            key: sorted(of_insn.intersection(x.name for x in walk(test) if x.op == "eq_attr"))
            for key, test in self.conditions.items()
        }

    def plain_tests(self, key: int) -> dict[str, Expr]:
        """The unnegated ``eq_attr`` conjuncts of a reservation's condition, by attribute.

        Only the attributes in `tested` are included.
        """
        parts = conjuncts(self.conditions[key])
        tests = (part for part in parts if part.op == "eq_attr" and not is_negated(part))
        return {test.name: test for test in tests if test.name and test.name in self.tested[key]}

    @remembered
    def accepted(self, key: int) -> dict[str, frozenset[str]]:
        """For each attribute that a reservation tests, the values that can meet its condition."""
        condition, names = self.solver.condition(key), self.tested.get(key, ())
        return {name: frozenset(self.solver.accepted(condition, name)) for name in names}

    def types(self, key: int) -> frozenset[str] | None:
        """The types that a reservation accepts; None if it does not test the type."""
        return self.accepted(key).get(self.type_attribute)

    @remembered
    def selects(self, model_id: int) -> Node:
        """The condition under which GCC schedules with a model."""
        by_name = {each.name: each for each in self.solver.models.all}
        model = by_name.get(self.models[model_id].name) or by_name.get(None)
        return self.solver.models.selects(model) if model else FALSE

    def rivals(self, model_ids: Iterable[int], types: Iterable[str] | None) -> list[int]:
        """The ids of these models' reservations that accept any of ``types``, in reading order.

        If ``types`` is None, the type is ignored.
        """
        ids, by_model = self._positions
        mask = reduce(or_, (by_model[model_id] for model_id in model_ids), 0)
        if types is not None:
            mask &= reduce(or_, map(self.solver.matcher.accepting, types), 0)
        return [ids[position] for position in bits(mask)]

    @cached_property
    def _positions(self) -> tuple[list[int], defaultdict[int, int]]:
        """The ids of the reservations with a condition, and each model's bit mask over them."""
        by_model = defaultdict[int, int](int)
        for position, key in enumerate(self.conditions):
            for model_id in self.reservations[key].models:
                by_model[model_id] |= 1 << position
        return list(self.conditions), by_model

    @cached_property
    def dead(self) -> dict[int, Dead]:
        """The reservations that are impossible or shadowed, in reading order."""
        dead: dict[int, Dead] = {}
        for key, suspect in self.reservations.items():
            if suspect.reached or key not in self.conditions:
                continue
            if self.solver.condition(key) == FALSE:
                dead[key] = Dead()
                continue
            rivals = self.rivals(suspect.models, self.types(key))
            earlier = [other for other in rivals if other < key and other not in dead]
            for tied in False, True:
                if takers := self.takers(self.solver.condition(key, tied=tied), earlier, tied):
                    dead[key] = Dead(takers, tied)
                    break
        return dead

    def takers(self, cases: Node, rivals: Iterable[int], tied: bool) -> tuple[InsnReservation, ...]:
        """A minimal set of ``rivals`` that together match all of ``cases``; empty if they cannot.

        ``tied`` limits attributes to the values that the port really gives, as in
        `Solver.condition`.
        """
        diagrams, left, taking = self.solver.diagrams, cases, {}
        for rival in rivals:
            if left == FALSE:
                break
            theirs = self.solver.condition(rival, tied=tied)
            if diagrams.both(left, theirs) != FALSE:
                taking[rival] = theirs
                left = diagrams.without(left, theirs)
        if left != FALSE:
            return ()
        for rival in list(taking):
            others = diagrams.any_of(taking[key] for key in taking if key != rival)
            if diagrams.implies(cases, others):
                del taking[rival]
        return tuple(self.reservations[key] for key in taking)

    @cached_property
    def insn_groups(self) -> dict[str, list[InsnGroup]]:
        """By type, the groups of alternatives that can have that type."""
        if not self.type_attribute:
            return {}
        port, grouping = self.solver.port, self.solver.matcher.grouping
        tested = {self.type_attribute}.union(*self.tested.values())
        enabled = port.attribute("enabled").default
        enabling = {part.name for part in walk(enabled) if part.name} if enabled else set()
        rows = self.rows(
            "audit/alternatives",
            tested=json.dumps([port.attribute(name).id for name in tested]),
            enabling=json.dumps([port.attribute(name).id for name in {"enabled", *enabling}]),
        )
        alike: dict[tuple[int, str | None], tuple[int, dict[GroupedInsn, None]]] = {}
        for key, signature, settings, *insn in rows:
            _, insns = alike.setdefault((signature, settings), (key, {}))
            insns[GroupedInsn(*insn)] = None
        firsts = {row.id: row for row in port.alternatives(key for key, _ in alike.values())}
        by_type = defaultdict(list)
        for (signature, _), (key, insns) in alike.items():
            group = InsnGroup(signature, grouping.scope(firsts[key]), list(insns))
            for value in group.scope.values(self.type_attribute).cases:
                by_type[str(value)].append(group)
        return dict(by_type)


@remembered
def audited_port(db: Reader, source: Source) -> AuditedPort:
    return AuditedPort(db, source)
