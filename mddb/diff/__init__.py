"""``diff``: compares two revisions, two CPUs or two compilers by meaning, not by text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from mddb.answer import Answer
from mddb.catalog.c_code import missing_tune_table
from mddb.catalog.caveats import caveats
from mddb.catalog.reader import Reader
from mddb.catalog.scope import scope
from mddb.catalog.sources import CpuGroup, Source, all_cpu_groups, one_source, sources
from mddb.diff.changes import Change, ChangeRow, Renames, compare
from mddb.diff.compilers import compare_compilers
from mddb.diff.instruction_facts import changed_instructions, changed_patterns, twins_of
from mddb.diff.model_facts import (
    CLASS_KINDS,
    cpu_facts,
    effects_of_units,
    facts_of_model,
    issue_rate_facts,
    source_facts,
    tuning_facts,
)
from mddb.diff.renames import find_renames
from mddb.diff.timings import (
    Batch,
    ComparedModels,
    batches,
    by_signature,
    changed_timings,
    instructions_by_class,
)
from mddb.errors import QueryError
from mddb.names import some
from mddb.questions.sharing import Shared
from mddb.timing import timing_model


class Sides(NamedTuple):
    """The two sources of a diff.

    ``pairs``: the old and new CPU groups to compare.
    ``by_cpu``: true if the user named the CPUs.
    ``unknown_cpus``: the kinds of CPU name ("tune", "alias") that were not read for one of the
      sources, and so are not compared.
    """

    old: Source
    new: Source
    pairs: list[tuple[CpuGroup, CpuGroup]]
    by_cpu: bool
    notes: list[str]
    unknown_cpus: set[str]

    def affected_cpus(self, pair: tuple[CpuGroup, CpuGroup]) -> CpuGroup:
        """The CPUs under which a change between a pair of models is reported."""
        first, second = pair
        names = first.cpus + second.cpus if self.by_cpu else second.cpus
        return second._replace(cpus=tuple(dict.fromkeys(names)))


def sides(db: Reader, old: str, new: str) -> Sides:
    """The `Sides` for two ``SOURCE[:CPU]`` arguments. A CPU named on one side applies to both."""
    (first, first_cpu), (second, second_cpu) = _split(db, old), _split(db, new)
    scopes = (
        scope(db, first.name, first_cpu or second_cpu),
        scope(db, second.name, second_cpu or first_cpu),
    )
    notes = [*caveats(scopes[0], [first]), *caveats(scopes[1], [second])]
    if not (first_cpu or second_cpu):
        if first.compiler != second.compiler:
            example = f"{first.name}:CPU {second.name}:CPU"
            raise QueryError(f"to compare compilers, name a CPU: {example}")
        unknown = _unknown_cpus(db, (first, second), notes)
        return Sides(first, second, _by_name(db, first, second, unknown), False, notes, unknown)
    before, after = scopes[0].cpu_groups(first), scopes[1].cpu_groups(second)
    for cpu_groups in before, after:
        if len(cpu_groups) > 1:
            names = some(cpu for group in cpu_groups for cpu in group.cpus)
            raise QueryError(f"name one CPU a side, not {names}")
    return Sides(first, second, [(before[0], after[0])], True, notes, set())


def compared_sources(db: Reader, old: str, new: str) -> list[Source]:
    return [_split(db, side)[0] for side in (old, new)]


def _split(db: Reader, side: str) -> tuple[Source, str | None]:
    name, colon, cpu = side.rpartition(":")
    if not colon or any(source.name == side for source in sources(db)):
        return one_source(db, side), None
    return one_source(db, name), cpu


def _unknown_cpus(db: Reader, both: tuple[Source, Source], notes: list[str]) -> set[str]:
    """The kinds of CPU name ("tune", "alias") that were not read for one of the sources."""
    unknown = set()
    for source in both:
        if path := missing_tune_table(db, source):
            unknown.add("tune")
            notes.append(f"-mtune names are not compared: {source.name} was read without {path}")
    if any(source.partial or source.outdated for source in both):
        # If only one source has a kind of CPU name, treat that kind as unknown. A partial or
        # outdated source may lack those names without recording the fact.
        kinds = [{kind for _, kind, _, _ in db.rows("catalog/cpus", source=s.id)} for s in both]
        unknown |= (kinds[0] ^ kinds[1]) & {"tune", "alias"}
    return unknown


def _by_name(
    db: Reader, old: Source, new: Source, unknown: set[str]
) -> list[tuple[CpuGroup, CpuGroup]]:
    """The pairs of old and new CPU groups that have a CPU name in common."""
    before, after = all_cpu_groups(db, old), all_cpu_groups(db, new)
    if not before or not after:
        return [(CpuGroup(old, None, ()), CpuGroup(new, None, ()))]
    # If each source has one CPU, pair them whatever their names. A port's only model is named after
    # the port's folder, and a copy may be in another folder.
    if old.cpu_count == new.cpu_count == 1:
        return [(before[0], after[0])]
    if "tune" in unknown:
        named = {cpu_group.model and cpu_group.model.name: cpu_group for cpu_group in before}
        return [(named[g.model.name], g) for g in after if g.model and g.model.name in named]
    was = {cpu: cpu_group for cpu_group in before for cpu in cpu_group.cpus}
    shared = defaultdict(list)
    for cpu_group in after:
        for cpu in filter(was.__contains__, cpu_group.cpus):
            shared[was[cpu], cpu_group].append(cpu)
    return [(first, second._replace(cpus=tuple(cpus))) for (first, second), cpus in shared.items()]


def diff(db: Reader, old: str, new: str) -> Answer[ChangeRow]:
    both = sides(db, old, new)
    if both.old.compiler == both.new.compiler:
        found = list(_within_one_compiler(db, both))
    else:
        changes, notes = compare_compilers(db, *both.pairs[0])
        both.notes.extend(notes)
        found = [(change, [both.affected_cpus(both.pairs[0])]) for change in changes]
    shared: Shared[Change] = Shared()
    for change, cpu_groups in found:
        shared.add(change, change, cpu_groups)
    rows = (
        ChangeRow(source=both.new.name, cpus=on.cpus, models=on.models, **change._asdict())
        for change, on in shared
    )
    return Answer(ChangeRow, rows, both.notes)


def _within_one_compiler(db: Reader, both: Sides) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The changes between two sources of the same compiler, each with the CPUs it affects.

    The order is: CPUs and attributes, models, instruction timings, then other facts of
    instructions.
    """
    old, new = both.old, both.new
    groups = by_signature(twins_of(db, old, new))
    pairs = both.pairs
    if not both.by_cpu:
        pairs = [*pairs, (CpuGroup(old, None, ()), CpuGroup(new, None, ()))]
    batches_by_pair = {pair: batches(db, pair, groups) for pair in pairs}
    renames = find_renames(db, batches_by_pair)
    declared = list(_of_models(db, both, batches_by_pair, renames))
    declared += _of_cpus(db, both)
    timings = []
    for first, second in both.pairs:
        timed = timing_model(db, first), timing_model(db, second)
        models = ComparedModels(*timed, _is_one_core(db, first, second), renames)
        on = [both.affected_cpus((first, second))]
        timings += [
            (change, on) for change in changed_timings(db, models, batches_by_pair[first, second])
        ]
    if not both.by_cpu:
        retimed = {cpu for c, on in declared + timings if c.timing for g in on for cpu in g.cpus}
        facts = [{**cpu_facts(db, s, both.unknown_cpus), **source_facts(db, s)} for s in (old, new)]
        for change in compare(facts[0], facts[1]):
            # A CPU's move to another model counts as a timing change only if its figures changed.
            matters = change.change != "changed" or change.subject in retimed
            yield change._replace(timing=change.kind == "cpu" and matters), []
        declared += _of_unpaired_models(db, both)
    yield from declared + timings
    others = list(changed_instructions(db, old, new, renames))
    if old != new and not old.partial and not new.partial:
        others += changed_patterns(db, old, new)
    yield from ((change._replace(timing=False), []) for change in others)


def _of_models(
    db: Reader,
    both: Sides,
    batches_by_pair: Mapping[tuple[CpuGroup, CpuGroup], list[Batch]],
    renames: Renames,
) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The changes in the models' declarations, each with all the CPUs that it affects."""
    affected: dict[Change, list[CpuGroup]] = defaultdict(list)
    users: dict[Change, set[int]] = {}
    for pair, pair_batches in batches_by_pair.items():
        changes = list(_of_model(db, pair, renames))
        timed = {(c.kind, c.subject) for c in changes if _is_timing(c, bool(pair_batches))}
        by_class = instructions_by_class(pair_batches, renames) if timed else {}
        for change in changes:
            # A rename counts as a timing change if the same definition's figures changed too.
            retimed = change.field == "name" and (change.kind, change.subject) in timed
            change = change._replace(timing=retimed or _is_timing(change, bool(pair_batches)))
            affected[change].append(both.affected_cpus(pair))
            if pair_batches and change.kind in CLASS_KINDS and change.change == "changed":
                users.setdefault(change, set()).update(by_class.get(change.subject, ()))
    for change, cpu_groups in affected.items():
        count = len(users[change]) if change in users and change.timing else None
        yield change._replace(instructions=count), cpu_groups


def _of_model(db: Reader, pair: tuple[CpuGroup, CpuGroup], renames: Renames) -> Iterator[Change]:
    old_names = {new.text: old.text for old, new in renames.items() if old.kind == "class"}
    for change in compare(facts_of_model(db, pair[0]), facts_of_model(db, pair[1]), renames):
        # Between two CPUs of one source, units and classes that only one has are not reported.
        if change.change == "changed" or pair[0].source != pair[1].source:
            yield change
        if change.change == "changed" and change.field in ("units", "stages", "uops"):
            names = old_names.get(change.subject, change.subject), change.subject
            yield from effects_of_units(db, pair, names, change)


def _is_timing(change: Change, instructions_known: bool) -> bool:
    """Whether a change affects timing.

    ``instructions_known`` is true if the sources have instructions to compare. Their rows then show
    the effect of an added or removed class, or of a changed condition, so those do not count.
    """
    if change.kind in CLASS_KINDS and (change.change != "changed" or change.field == "condition"):
        return not instructions_known
    return change.field not in ("name", "automaton")


def _of_cpus(db: Reader, both: Sides) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The changes to each CPU's issue rate and tuning, where both sides know them."""
    for first, second in both.pairs:
        affected = both.affected_cpus((first, second))
        for cpu, facts in product(second.cpus, (issue_rate_facts, tuning_facts)):
            old = facts(db, both.old, first.cpus[0] if both.by_cpu else cpu)
            new = facts(db, both.new, cpu)
            for change in compare(old, new) if old and new else ():
                yield change, [affected if both.by_cpu else affected._replace(cpus=(cpu,))]


def _is_one_core(db: Reader, old: CpuGroup, new: CpuGroup) -> bool:
    """Whether two groups model the same core.

    They do if they are two revisions of the same CPUs, or if one group's units include all the
    other's.
    """
    if old.source != new.source and set(new.cpus) <= set(old.cpus):
        return True
    before, after = (
        {key for key in facts_of_model(db, each) if key[0] == "unit"} for each in (old, new)
    )
    return before <= after or after <= before


def _of_unpaired_models(db: Reader, both: Sides) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The definitions of added and removed models, except those that the other source also has."""
    for is_new, source, other in (False, both.old, both.new), (True, both.new, both.old):
        paired = {(second if is_new else first).model for first, second in both.pairs}
        for cpu_group in (each for each in all_cpu_groups(db, source) if each.model not in paired):
            shared = {key for each in all_cpu_groups(db, other) for key in facts_of_model(db, each)}
            facts = {
                key: x for key, x in facts_of_model(db, cpu_group).items() if key not in shared
            }
            for change in compare({}, facts) if is_new else compare(facts, {}):
                yield change._replace(timing=False), [cpu_group]
