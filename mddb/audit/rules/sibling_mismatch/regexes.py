"""Finds the expressions of InstRWs, and the branches of them, that match no instruction."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from mddb.audit.finding import Finding, folded, see
from mddb.catalog.reader import Reader
from mddb.catalog.sources import models
from mddb.instregex import NameMatcher
from mddb.names import some
from mddb.timing.llvm.declarations import (
    Instruction,
    Override,
    instructions,
    overrides,
    winners,
)

# A shorter branch is one slip away from too much, and a longer one is not a piece of a name.
TYPO_LENGTHS = range(3, 41)


def dead_branches(db: Reader, source_id: int) -> Iterator[Finding]:
    written = [each for each in overrides(db, source_id).values() if each.regexes]
    if not written:
        return
    search = _Search(db, source_id)
    habits: defaultdict[tuple[int, str | None], dict[str, Finding]] = defaultdict(dict)
    for override in written:
        for regex in override.regexes:
            if finding := search.finding(override, regex):
                habits[override.model, finding.severity].setdefault(finding.subject, finding)
    for (model_id, severity), findings in habits.items():
        if severity == "note":
            subject = f"dead regex branches on {models(db, source_id)[model_id].name}"
            yield from folded(list(findings.values()), subject, "expressions")
        else:
            yield from findings.values()


class _Search:
    def __init__(self, db: Reader, source_id: int) -> None:
        self._ids: dict[str, int] = dict(db.rows("audit/instruction_names", source=source_id))
        self._known = instructions(db, source_id)
        self._winners = winners(db, source_id)
        self._models = models(db, source_id)
        self._all_names = " ".join(self._ids)
        matcher = NameMatcher(self._ids)
        self._dead = cache(matcher.dead_branches)
        self._matches = cache(matcher.matches)

    def finding(self, override: Override, regex: str) -> Finding | None:
        spans = self._dead(regex)
        if not spans:
            return None
        subject = f'"{regex}" on {self._models[override.model].name}'
        found = Finding(subject, "", override.where, [override.model])
        if spans == [(0, len(regex))]:
            message = f'instregex "{regex}" matches no instruction. tblgen refuses that.'
            return found._replace(message=message, severity="error")
        for start, end in spans:
            if meant := self._meant(override, regex, start, end):
                message = (
                    f'The branch "{regex[start:end]}" of "{regex}" matches no instruction, and is'
                    f" one slip away from {some(each.name for each in meant)}, which no InstRW"
                    " covers. LLVM uses the instruction's own SchedRW there."
                )
                return found._replace(message=message, related=see(meant), severity="warning")
        texts = some(f'"{regex[start:end]}"' for start, end in spans)
        message = f'In "{regex}", no instruction matches by way of {texts}. LLVM says nothing.'
        return found._replace(message=message, severity="note")

    def _meant(self, override: Override, regex: str, start: int, end: int) -> list[Instruction]:
        """The instructions with no InstRW that the branch would match after one small edit."""
        branch = regex[start:end]
        if len(branch) not in TYPO_LENGTHS or not branch.replace("_", "").isalnum():
            return []
        edits = "|".join(_edits(branch, is_known=branch in self._all_names))
        edited = f"{regex[:start]}({edits}){regex[end:]}"
        keys = (self._ids[name] for name in sorted(self._matches(edited) - self._matches(regex)))
        taken = self._winners[override.model]
        return [self._known[key] for key in keys if key in self._known and key not in taken]


def _edits(word: str, is_known: bool) -> Iterator[str]:
    """Expressions for the word in another case, or with a character moved, added, lost or changed.

    A word that other names have is rarely mistyped, and another digit is just another size.
    """
    yield "".join(f"[{letter.lower()}{letter.upper()}]" for letter in word)
    for at, letter in enumerate(word):
        before, after = word[:at], word[at + 1 :]
        yield f"{before}{after[:1]}{letter}{after[1:]}"
        if is_known:
            continue
        yield f"{before}.{letter}{after}"
        if after or before.endswith(letter):
            yield before + after
        if not letter.isdigit():
            yield f"{before}[^0-9]{after}"
