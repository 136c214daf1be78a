"""Finds dead or repeated branches in an ``instregex``, and the instructions they were meant for.

A branch is one side of a ``|``. A branch is dead if no instruction matches through it.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from mddb.audit.llvm_target import AuditedTarget, model_of
from mddb.catalog.reader import remembered
from mddb.description.instructions import Instruction
from mddb.description.scheduling import Override
from mddb.instregex import NameMatcher

# Only branches of these lengths are checked for typos. Shorter branches resemble too many names.
TYPO_LENGTHS = range(3, 41)

_PLAIN_GROUP = re.compile(r"(?<=\()\w+(?:\|\w+)+(?=\))")
_NO_NAME = "#"

Span = tuple[int, int]


class RegexSlip(NamedTuple):
    """A mistake in an ``instregex``.

    ``meant`` lists the instructions without an InstRW that the regex was probably meant to match.
    ``mended`` is the corrected regex, if exactly one correction fits. ``kind`` is one of:

    ``whole``: the whole regex matches nothing.
    ``dead``: some branches match nothing, and no cause was found.
    ``typo``: a dead branch is one character away from matching.
    ``repeat``: a branch occurs twice, and changing one character would match more instructions.
    ``anchor``: a dead branch would match without the final ``$``.
    """

    override: Override
    regex: str
    kind: Literal["whole", "dead", "typo", "repeat", "anchor"]
    branches: list[str]
    meant: list[Instruction]
    mended: str | None = None


@remembered
def regex_slips(target: AuditedTarget) -> list[RegexSlip]:
    written = [each for each in target.all(Override) if each.regexes]
    if not written:
        return []
    search = _RegexSearch(target)
    return [
        slip for each in written for regex in each.regexes if (slip := search.slip(each, regex))
    ]


class _RegexSearch:
    def __init__(self, target: AuditedTarget) -> None:
        self._ids = {each.name: each.id for each in target.all(Instruction)}
        self._instructions = target.instructions
        self._winners = target.winners
        self._is_in_a_name = cache(" ".join(self._ids).__contains__)
        matcher = NameMatcher(self._ids)
        self._dead = cache(matcher.dead_branches)
        self._matches = cache(matcher.matches)

    def slip(self, override: Override, regex: str) -> RegexSlip | None:
        dead = self._dead(regex)
        if dead == [(0, len(regex))]:
            return RegexSlip(override, regex, "whole", [regex], [])
        slips = (
            *(self._mistyped(override, regex, span, "typo") for span in dead),
            *(self._mistyped(override, regex, span, "repeat") for span in _repeats(regex)),
            *(self._anchored(override, regex, span) for span in dead),
        )
        branches = [regex[start:end] for start, end in dead]
        harmless = RegexSlip(override, regex, "dead", branches, []) if dead else None
        return next(filter(None, slips), harmless)

    def _mistyped(
        self, override: Override, regex: str, span: Span, kind: Literal["typo", "repeat"]
    ) -> RegexSlip | None:
        """A slip, if a one-character edit makes the branch match instructions with no InstRW."""
        before, branch, after = regex[: span[0]], regex[slice(*span)], regex[span[1] :]
        if kind == "repeat":
            edits = "|".join(f"{branch[:at]}.{branch[at + 1 :]}" for at in range(len(branch)))
        elif len(branch) in TYPO_LENGTHS and branch.replace("_", "").isalnum():
            edits = "|".join(_edits(branch, self._is_in_a_name(branch)))
        else:
            return None
        meant = self._gained(override, f"{before}({edits}){after}", regex)
        if not meant:
            return None
        # Offer a correction only if exactly one spelling adds these instructions and no others.
        names = {each.name for each in meant}
        spellings = set(re.findall(f"(?=({edits}))", meant[0].name))
        edited = (before + spelling + after for spelling in spellings)
        fitting = [each for each in edited if self._matches(each) - self._matches(regex) == names]
        mended = fitting[0] if len(fitting) == 1 else None
        return RegexSlip(override, regex, kind, [branch], meant, mended)

    def _anchored(self, override: Override, regex: str, span: Span) -> RegexSlip | None:
        if not regex.endswith("$") or span[1] == len(regex):
            return None
        without = regex[: span[0]] + _NO_NAME + regex[span[1] : -1]
        meant = self._gained(override, regex[:-1], without)
        return RegexSlip(override, regex, "anchor", [regex[slice(*span)]], meant) if meant else None

    def _gained(self, override: Override, wider: str, regex: str) -> list[Instruction]:
        """The instructions with no InstRW that ``wider`` matches and ``regex`` does not."""
        keys = (self._ids[name] for name in sorted(self._matches(wider) - self._matches(regex)))
        taken = self._winners[model_of(override)]
        instructions = self._instructions
        return [instructions[key] for key in keys if key in instructions and key not in taken]


def _repeats(regex: str) -> Iterator[Span]:
    """The spans of branches that repeat an earlier branch, in groups of words like ``(A|B|A)``."""
    for group in _PLAIN_GROUP.finditer(regex):
        seen = set()
        for branch in re.finditer(r"\w+", group[0]):
            if branch[0] in seen and len(branch[0]) < TYPO_LENGTHS.stop:
                yield group.start() + branch.start(), group.start() + branch.end()
            seen.add(branch[0])


def _edits(word: str, is_in_a_name: bool) -> Iterator[str]:
    """Regexes for near misses of a word: other letter case, or one character edited.

    An edit swaps, inserts, deletes or replaces a character. If the word occurs in some
    instruction's name, it is probably spelled right, so only letter case and swaps are tried. A
    digit is never replaced, since that would just name another size.
    """
    yield "".join(f"[{letter.lower()}{letter.upper()}]" for letter in word)
    for at, letter in enumerate(word):
        before, after = word[:at], word[at + 1 :]
        yield f"{before}{after[:1]}{letter}{after[1:]}"
        if is_in_a_name:
            continue
        yield f"{before}.{letter}{after}"
        if after or before.endswith(letter):
            yield before + after
        if not letter.isdigit():
            yield f"{before}[^0-9]{after}"
