"""Plants seeded slips in copies of real models, and measures how many the audit catches.

    python -m benchmarks.recall GCC_TREE [LLVM_TREE]

Each round plants at most one slip in any model, so that slips do not interact, and then ingests
and audits the copy. What a slip did is read from the outcome rows before and after, not from the
rules: it *breaks* if a reservation loses its last instruction or an instruction can end up with
no reservation, and it *retimes* if instructions only get other numbers. Slips with no effect are
left out. A slip is caught if, on one of its models, a rule newly names the edited reservation,
one that died, or an instruction that was displaced.
"""

import argparse
import random
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tabulate import tabulate

from benchmarks import slips
from mddb import Database

# How many rounds each gets. Few ports test a mode, and only i386 tests memory.
GCC_ROUNDS = {"i386": 6, "mips": 4, "sparc": 4, "riscv": 4, "alpha": 3, "pa": 3}
LLVM_ROUNDS = {"AArch64": 2}

ALTERNATIVES = """
SELECT i.name, a.signature_id FROM instruction AS i JOIN alternative AS a ON a.instruction_id = i.id
ORDER BY a.id
"""
OUTCOMES = """
SELECT o.signature_id, m.name AS model, CASE WHEN o.schedule_id IS NULL THEN c.name ELSE (
    SELECT group_concat(w.position || ':' || t.latency)
    FROM schedule_write AS w JOIN timing AS t ON t.id = w.timing_id
    WHERE w.schedule_id = o.schedule_id
) END AS result
FROM outcome AS o JOIN model AS m ON m.id = o.model_id LEFT JOIN class AS c ON c.id = o.class_id
"""
RESERVATIONS = """
SELECT c.name, f.location, c.line, group_concat(m.name)
FROM class AS c JOIN file AS f ON f.id = c.file_id
JOIN class_model AS cm ON cm.class_id = c.id JOIN model AS m ON m.id = cm.model_id
WHERE c.kind = 'reservation' GROUP BY c.id
"""
OVERRIDES = """
SELECT 'InstRW', f.location, o.line, m.name
FROM override AS o JOIN file AS f ON f.id = o.file_id JOIN model AS m ON m.id = o.model_id
ORDER BY o.id
"""
VALUES = """
SELECT a.name, v.value FROM attribute AS a JOIN attribute_value AS v ON v.attribute_id = a.id
ORDER BY a.id, v.position
"""
WRITES = "SELECT name FROM class WHERE kind = 'write'"


class Site(NamedTuple):
    """A reservation or an InstRW."""

    name: str
    file: Path
    line: int
    models: frozenset[str]


class Slip(NamedTuple):
    kind: str
    site: Site
    edit: slips.Edit


class Mention(NamedTuple):
    """A rule names something on a model, or on none in particular."""

    rule: str
    name: str
    model: str | None


class Reading(NamedTuple):
    """``outcomes`` is by signature and model; ``mentions`` says whether each is in a warning."""

    alternatives: list[tuple[str, int]]
    outcomes: dict[tuple[int, str], set[str | None]]
    mentions: dict[Mention, bool]

    def reached(self) -> set[str]:
        used = {signature for _, signature in self.alternatives}
        results = (each for (key, _), each in self.outcomes.items() if key in used)
        return {name for each in results for name in each if name}


class Verdict(NamedTuple):
    slip: Slip
    effect: str
    caught: bool
    warned: bool


def rows(database: Database, statement: str) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in database.sql(statement)]


def read(database: Database, folder: Path) -> Reading:
    for result in database.ingest(folder):
        if result.error:
            raise result.error
    outcomes = defaultdict(set)
    for signature, model, name in rows(database, OUTCOMES):
        outcomes[signature, model].add(name)
    mentions: dict[Mention, bool] = defaultdict(bool)
    for finding in database.audit():
        models: Sequence[str | None] = finding.models or [None]
        for name in (finding.subject, *(each.name for each in finding.related)):
            for model in models:
                mentions[Mention(finding.rule, name, model)] |= finding.severity != "note"
    return Reading(rows(database, ALTERNATIVES), outcomes, mentions)


class Planter:
    """Knows where slips can go in the description that the database holds."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._writes = {name for (name,) in rows(database, WRITES)}
        self._values = defaultdict(list)
        for attribute, value in rows(database, VALUES):
            self._values[attribute].append(value)
        self._sites = [
            Site(name, Path(location), line, frozenset(models.split(",")))
            for name, location, line, models in rows(database, RESERVATIONS)
            + rows(database, OVERRIDES)
            if Path(location).is_relative_to(folder)
        ]
        self.texts = {file: file.read_text("latin-1") for file in {s.file for s in self._sites}}
        self._conditions = {file: slips.conditions(text) for file, text in self.texts.items()}

    def choose(self, chance: random.Random) -> list[Slip]:
        """Kinds take turns, and each takes a random site whose models have no slip yet."""
        kinds = [slips.SWAPPED_WRITES] if self._writes else list(slips.GCC_KINDS)
        chance.shuffle(kinds)
        sites = chance.sample(self._sites, len(self._sites))
        chosen = []
        while kinds:
            kind = kinds.pop(0)
            edits = ((site, self._edit(kind, site, chance)) for site in sites)
            if slip := next((Slip(kind, site, edit) for site, edit in edits if edit), None):
                chosen.append(slip)
                sites = [site for site in sites if site.models.isdisjoint(slip.site.models)]
                kinds.append(kind)
        return chosen

    def _edit(self, kind: str, site: Site, chance: random.Random) -> slips.Edit | None:
        if kind == slips.SWAPPED_WRITES:
            return slips.swapped_writes(self.texts[site.file], site.line, self._writes)
        written = self._conditions[site.file]
        if site.name not in written:
            return None
        if kind == "copied condition":
            peers = {other.name for other in self._sites if other.models == site.models}
            return slips.copied_condition(site.name, written, peers)
        attribute = kind.removeprefix("wrong ")
        return slips.wrong_value(written[site.name], attribute, self._values[attribute], chance)

    def write(self, planted: Sequence[Slip]) -> None:
        for file, text in self.texts.items():
            edits = [slip.edit for slip in planted if slip.site.file == file]
            file.write_text(slips.apply(text, edits), "latin-1")


def judge(slip: Slip, before: Reading, after: Reading, died: set[str]) -> Verdict | None:
    """``died`` holds the reservations that all the round's slips together left unreached."""
    moved, bare, lost = set(), set(), set()
    for (name, old), (_, new) in zip(before.alternatives, after.alternatives, strict=True):
        for model in slip.site.models:
            was, now = (
                before.outcomes.get((old, model), {None}),
                after.outcomes.get((new, model), {None}),
            )
            if was != now:
                moved.add(name)
                lost |= died & (was - now)
                if None in now and (None not in was or len(now) == 1):
                    bare.add(name)
    if not moved:
        return None
    suspects = {slip.site.name, *lost, *moved}
    new_mentions = [
        is_warning
        for mention, is_warning in after.mentions.items()
        if mention not in before.mentions
        and mention.name in suspects
        and (mention.model is None or mention.model in slip.site.models)
    ]
    effect = "breaks" if bare or lost else "retimes"
    return Verdict(slip, effect, bool(new_mentions), any(new_mentions))


def measure(folder: Path, scratch: Path, rounds: int, seed: int) -> Iterator[Verdict]:
    """The folder is a copy, and is edited in place."""
    chance = random.Random(f"{seed} {folder.name}")
    with Database(scratch / f"{folder.name}.sqlite") as database:
        before = read(database, folder)
        planter = Planter(database, folder)
        for number in range(rounds):
            planted = planter.choose(chance)
            print(f"{folder.name}, round {number + 1}: {len(planted)} slips", file=sys.stderr)
            planter.write(planted)
            after = read(database, folder)
            died = before.reached() - after.reached()
            yield from filter(None, (judge(slip, before, after, died) for slip in planted))


def copy(tree: Path, scratch: Path, part: str, shared: Sequence[str]) -> Path:
    """Copy one part of a compiler's tree, and link to what it needs of the rest."""
    shutil.copytree(tree / part, scratch / part)
    for name in shared:
        if not (scratch / name).exists():
            (scratch / name).symlink_to((tree / name).resolve())
    return scratch / part


def table(verdicts: Sequence[Verdict]) -> str:
    def share(count: int, total: int) -> str:
        return f"{count} ({count / total:.1%})" if total else "-"

    lines = []
    for kind in (*slips.GCC_KINDS, slips.SWAPPED_WRITES, "all"):
        line: list[object] = [kind]
        for effect in ("breaks", "retimes"):
            own = [v for v in verdicts if v.effect == effect and kind in (v.slip.kind, "all")]
            caught, warned = sum(v.caught for v in own), sum(v.warned for v in own)
            line += [len(own), share(caught, len(own)), share(warned, len(own))]
        lines.append(line)
    headers = ["slip", "breaks", "caught", "as warning", "retimes", "caught", "as warning"]
    return tabulate(lines, headers, "github")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("gcc_tree", type=Path, help="the folder that holds gcc/config")
    parser.add_argument("llvm_tree", type=Path, nargs="?", help="the one that holds lib/Target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=[*GCC_ROUNDS, *LLVM_ROUNDS])
    args = parser.parse_args()
    common, include = ["gcc/common.md", "gcc/common"], ["include"]
    plans = [(args.gcc_tree, f"gcc/config/{n}", common, r) for n, r in GCC_ROUNDS.items()]
    if args.llvm_tree:
        plans += [(args.llvm_tree, f"lib/Target/{n}", include, r) for n, r in LLVM_ROUNDS.items()]
    plans = [plan for plan in plans if not args.only or Path(plan[1]).name in args.only]
    if absent := [tree / part for tree, part, *_ in plans if not (tree / part).is_dir()]:
        parser.error(f"there is no folder {absent[0]}")
    verdicts: list[Verdict] = []
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        for tree, part, shared, rounds in plans:
            verdicts += measure(copy(tree, scratch, part, shared), scratch, rounds, args.seed)
    print(table(verdicts))
    for slip, effect, caught, warned in verdicts:
        if effect == "breaks" and not warned:
            place = f"{slip.site.file.name}:{slip.site.line}"
            what = f"{slip.kind} in {slip.site.name} ({place}), now {slip.edit.text!r:.60}"
            print(f"{'only a note' if caught else 'missed'}: {what}")


if __name__ == "__main__":
    main()
