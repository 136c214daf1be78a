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
    """The two sources of a diff, and their pairs of CPU groups.

    ``by_cpu`` says that CPUs were named. ``unknown_cpus`` are the kinds of CPU name that one source
    could not read.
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
    """The `Sides` that two arguments name. A CPU named on one side only is meant for both."""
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
    """The kinds of CPU name that one source could not read, and so cannot be compared."""
    unknown = set()
    for source in both:
        if path := missing_tune_table(db, source):
            unknown.add("tune")
            notes.append(f"-mtune names are not compared: {source.name} was read without {path}")
    if any(source.partial or source.outdated for source in both):
        # A partial or outdated source may lack a whole kind of CPU name without saying so.
        kinds = [{kind for _, kind, _, _ in db.rows("catalog/cpus", source=s.id)} for s in both]
        unknown |= (kinds[0] ^ kinds[1]) & {"tune", "alias"}
    return unknown


def _by_name(
    db: Reader, old: Source, new: Source, unknown: set[str]
) -> list[tuple[CpuGroup, CpuGroup]]:
    """The pairs of groups that have a CPU's name in common."""
    before, after = all_cpu_groups(db, old), all_cpu_groups(db, new)
    if not before or not after:
        return [(CpuGroup(old, None, ()), CpuGroup(new, None, ()))]
    # A port with one model names it after its folder, which a copy need not keep.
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
    """The changes in two sources of one compiler: to models, to timing, then to other facts."""
    old, new = both.old, both.new
    groups = by_signature(twins_of(db, old, new))
    pairs = both.pairs
    if not both.by_cpu:
        pairs = [*pairs, (CpuGroup(old, None, ()), CpuGroup(new, None, ()))]
    alike = {pair: batches(db, pair, groups) for pair in pairs}
    renames = find_renames(db, alike)
    declared = list(_of_models(db, both, alike, renames))
    declared += _of_cpus(db, both)
    timings = []
    for first, second in both.pairs:
        timed = timing_model(db, first), timing_model(db, second)
        models = ComparedModels(*timed, _is_one_core(db, first, second), renames)
        on = [both.affected_cpus((first, second))]
        timings += [(change, on) for change in changed_timings(db, models, alike[first, second])]
    if not both.by_cpu:
        retimed = {cpu for c, on in declared + timings if c.timing for g in on for cpu in g.cpus}
        facts = [{**cpu_facts(db, s, both.unknown_cpus), **source_facts(db, s)} for s in (old, new)]
        for change in compare(facts[0], facts[1]):
            # A renamed model matters to a CPU only if its timing changed too.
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
    alike: Mapping[tuple[CpuGroup, CpuGroup], list[Batch]],
    renames: Renames,
) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The changes to what models declare, each once, with all the CPUs that it affects."""
    affected: dict[Change, list[CpuGroup]] = defaultdict(list)
    users: dict[Change, set[int]] = {}
    for pair, own in alike.items():
        changes = list(_of_model(db, pair, renames))
        timed = {(c.kind, c.subject) for c in changes if _is_timing(c, bool(own))}
        by_class = instructions_by_class(own, renames) if timed else {}
        for change in changes:
            # A new name with new figures is no mere rename.
            retimed = change.field == "name" and (change.kind, change.subject) in timed
            change = change._replace(timing=retimed or _is_timing(change, bool(own)))
            affected[change].append(both.affected_cpus(pair))
            if own and change.kind in CLASS_KINDS and change.change == "changed":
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
    """Whether a change counts as one of timing.

    A class's addition, removal or new condition does not, if the rows of its instructions show the
    effect.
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
    """Whether two groups are one model before and after an edit, or share their units."""
    if old.source != new.source and set(new.cpus) <= set(old.cpus):
        return True
    before, after = (
        {key for key in facts_of_model(db, each) if key[0] == "unit"} for each in (old, new)
    )
    return before <= after or after <= before


def _of_unpaired_models(db: Reader, both: Sides) -> Iterator[tuple[Change, list[CpuGroup]]]:
    """The changes that come with an added or removed model, unless the other side shares them."""
    for is_new, (own, other) in enumerate([(both.old, both.new), (both.new, both.old)]):
        paired = {pair[is_new].model for pair in both.pairs}
        for cpu_group in (each for each in all_cpu_groups(db, own) if each.model not in paired):
            known = {key for each in all_cpu_groups(db, other) for key in facts_of_model(db, each)}
            facts = {key: x for key, x in facts_of_model(db, cpu_group).items() if key not in known}
            for change in compare({}, facts) if is_new else compare(facts, {}):
                yield change._replace(timing=False), [cpu_group]
