"""Finds what each entry of a table stands for on a CPU. Its assembly is decoded all at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mddb.answer import Note
from mddb.catalog.features import all_lack
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.decode import decoder
from mddb.decode.decoder import Decoded, Decoder
from mddb.errors import QueryError, ToolError
from mddb.records.assembly import AsmLine
from mddb.records.timing_table import Entry
from mddb.terms.assembly import matches_of
from mddb.terms.resolve import try_resolve
from mddb.terms.term import PRODUCER, Purpose, parse


class Matched(NamedTuple):
    """What a term or a form can be or, if it ``lists``, all that it is.

    Without matches, ``problem`` says why. ``line`` is set for one line of assembly.
    """

    matches: Sequence[Match] = ()
    line: Decoded | None = None
    lists: bool = False
    problem: str | None = None


class Matcher:
    def __init__(
        self, scope: Scope, cpu_group: CpuGroup, entries: Sequence[Entry], mc: str | None
    ) -> None:
        self._db = scope.db
        self._scope = scope.within([cpu_group.source.id])
        self._cpu_group = cpu_group
        self._mc = mc
        self.notes: list[str] = []
        self.decoder: Decoder | None = None
        self.failure: QueryError | ToolError | None = None
        self._lines = self._decode_terms(entries)
        self._spelled = self._decode_forms([entry for entry in entries if entry.spellings])

    def instruction(self, entry: Entry) -> Matched:
        return self._form(entry) if entry.spellings else self.term(entry.line, entry.text, PRODUCER)

    def term(self, line: int, text: str, purpose: Purpose) -> Matched:
        if decoded := self._lines.get((line, text)):
            return self._of_lines([decoded])
        source = self._cpu_group.source
        resolved = try_resolve(self._db, self._scope, text, purpose)
        found = resolved.found.get(source, {}).get(self._cpu_group)
        if found is None:
            return Matched(problem=f"nothing is called {text}")
        self.notes += [note for note in resolved.notes if note.kind == "guessed"]
        return Matched(self._available(found.matches), found.line, parse(text).lists)

    def _decode_terms(self, entries: Sequence[Entry]) -> dict[tuple[int, str], Decoded]:
        """In the table's order, so that a line such as vsetvli holds for those after it."""
        lines = {
            (entry.line, text): term.name
            for entry in entries
            if not (entry.spellings or entry.snippet)
            for text in (entry.text, entry.consumer)
            if text and (term := parse(text)).form == "assembly"
        }
        return dict(zip(lines, self._decode(lines.values()), strict=True))

    def _decode_forms(self, forms: Sequence[Entry]) -> dict[str, Decoded]:
        """Each set of spellings is tried only for the forms that are still without a line."""
        spelled: dict[str, Decoded] = {}
        waiting = [entry.spellings for entry in forms]
        while waiting:
            texts = dict.fromkeys(t for first, *_ in waiting for t in first if t not in spelled)
            spelled.update(zip(texts, self._decode(texts), strict=True))
            waiting = [
                tuple(rest)
                for first, *rest in waiting
                if rest and not any(_is_one_instruction(spelled[text]) for text in first)
            ]
        return spelled

    def _decode(self, texts: Iterable[str]) -> list[Decoded]:
        lines = [AsmLine(number, text) for number, text in enumerate(texts, 1)]
        if lines and not self.failure:
            try:
                self.decoder = self.decoder or decoder(self._db, self._cpu_group, self._mc)
                return _each_alone(self.decoder, lines)
            except (QueryError, ToolError) as error:
                self.failure = error
                warning = f"warning: {self._cpu_group.source.name} decodes no assembly: {error}"
                self.notes.append(Note(warning, "warning"))
        return [Decoded(line, problem="it is not decoded") for line in lines]

    def _form(self, entry: Entry) -> Matched:
        for texts in entry.spellings:
            if lines := [line for t in texts if _is_one_instruction(line := self._spelled[t])]:
                return self._of_lines(lines)._replace(line=None)
        first = self._spelled[entry.spellings[0][0]]
        return Matched(problem=f"as `{first.line.text}`: {self._of_lines([first]).problem}")

    def _of_lines(self, lines: Sequence[Decoded]) -> Matched:
        first = lines[0]
        if first.expansion:
            return Matched(problem=f"it is a macro for {', '.join(first.expansion)}")
        if not first.candidates:
            return Matched(problem=first.problem)
        return Matched(self._available([each for x in lines for each in matches_of(x)]), first)

    def _available(self, matches: Sequence[Match]) -> Sequence[Match]:
        """A table may be of a CPU with an optional feature, so what it names is never lost."""
        return [
            match
            for match in matches
            if match.kind != INSTRUCTION or not all_lack(self._db, self._cpu_group, match.id)
        ] or matches


def _is_one_instruction(line: Decoded) -> bool:
    return bool(line.candidates) and not line.expansion


def _each_alone(decoding: Decoder, lines: Sequence[AsmLine]) -> list[Decoded]:
    """Rows that only happen to follow each other are no insn of several lines."""
    decoded = decoding.decode(lines)
    joined = {
        at for index, each in enumerate(decoded) if each.continues for at in (index - 1, index)
    }
    return [
        decoding.decode([each.line])[0] if index in joined else each
        for index, each in enumerate(decoded)
    ]
