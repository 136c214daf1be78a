"""Reads an assembler's input: a compiler's output, hand-written code, or a fragment."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mddb.description.assembly import AsmLine, InsnNote, Listing, Statement
from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.listing.labels import MARKER, Label, Markers, Section, Sections, by_section, link
from mddb.ingest.listing.macros import MacroExpander
from mddb.ingest.listing.preprocessor import SourceLine, preprocessed
from mddb.ingest.listing.syntax import (
    INSTRUCTIONS,
    INTEL_SYNTAX,
    data_statement,
    looks_intel,
)
from mddb.ingest.text import one_line
from mddb.targets import LineSyntax

_LABEL = re.compile(r'\s*(?:([\w.$@]+)|"([^"]*)")\s*:(?![\d:])')  # r1:0 is a register pair
# Compiler Explorer shows the names of C++ functions demangled.
_DEMANGLED_LABEL = re.compile(r"([\w~][^(]*\(.*):$")
# The braces of a packet, or a `...` that marks omitted lines.
_NO_INSTRUCTION = re.compile(r"\{$|\}\s*(:\w+\s*)*$|\.\.\.$")
_SURELY_INSTRUCTION = re.compile(r"\n[ \t]*[a-z]\w*(?=[ \t][^=]|\n)")
_MACH_O = re.compile(
    r"^(?:LBB\d+_\d+:|[ \t]*\.(build_version|subsections_via_symbols|section\s+__TEXT))", re.M
)
_FUNCTION_TYPE = re.compile(r'"?([^",]+)"?\s*,\s*[@%#"]?(function|STT_FUNC)')
_RAW_INSTRUCTIONS = frozenset((".inst", ".inst.n", ".inst.w", ".insn"))
# The directives that can put bytes in the code, except those that only align it.
_DATA = re.compile(
    r"\.(\d*byte|[hdxq]?word|u[a]?(half|x?word)|half|short|value|int|long|quad|octa|[su]leb128"
    r"|asci[iz]|string\d*|float|single|double|dcb?(\.\w)?|ds(\.\w)?|fill|space|skip|zero|org|nops?"
    r"|incbin|include|ltorg|pool|cp(load|restore|setup|return|add))"
)
# The group of each directive. A directive cancels the previous one of its group.
_GROUPS = {
    ".att_syntax": "dialect",
    ".intel_syntax": "dialect",
    ".arm": "mode",
    ".code": "mode",
    ".code16": "mode",
    ".code32": "mode",
    ".code64": "mode",
    ".thumb": "mode",
    ".thumb_func": "mode",
    **{name: name for name in (".arch", ".cpu", ".fpu", ".machine", ".machinemode", ".syntax")},
}
# Directives for which each option is a group of its own, such as `.set noreorder`.
_WITH_OPTIONS = (".arch_extension", ".attribute", ".module", ".option", ".set")
_SPELLINGS = {".thumb_func": ".thumb", ".code 16": ".thumb", ".code 32": ".arm"}
_OPTION = re.compile(r"(?:no)?([\w-]*)")
_MOST_IN_FORCE = 64
# A -dp comment. define_cond_exec names its copy of a pattern "*p NAME".
_NOTE = re.compile(
    r"\[c=-?\d+(?: l=(?P<length>\d+))?\]\s+(?P<name>(?:\*p )?\S+?)(?:/(?P<number>\d+))?\s*$"
)
_INSN = re.compile(r"\((?:insn|jump_insn|call_insn)\b")


def read_assembly(text: str, path: str, syntax: LineSyntax) -> Listing:
    # Count the instructions with a quick regex first, to refuse a huge file before parsing it.
    for excess in islice(_SURELY_INSTRUCTION.finditer(f"\n{text}"), INSTRUCTIONS.most, None):
        raise INSTRUCTIONS.passed(Place(path, text.count("\n", 0, excess.start()) + 1))
    if "//" in syntax.comment and _MACH_O.search(text):
        syntax = syntax.with_semicolon_comments()
    reader = _AssemblyReader(path, syntax)
    if syntax.intel and _is_undeclared_intel(text, syntax):
        reader = _AssemblyReader(path, syntax.with_semicolon_comments())
        reader.directives.follow(*INTEL_SYNTAX.split())
    for line in preprocessed(text, path):
        reader.read(line)
    return reader.finish()


def _is_undeclared_intel(whole: str, syntax: LineSyntax) -> bool:
    if ".intel_syntax" in whole:
        return False
    code = (line.partition("#")[0].partition(";")[0].strip() for line in whole.split("\n"))
    return looks_intel((text for text in code if text and text[0] != "."), syntax)


class _Directives:
    """Tracks the directives that change how later instructions are read."""

    def __init__(self) -> None:
        self.in_force: tuple[str, ...] = ()
        self._groups: dict[str, str] = {}
        self._saved: list[dict[str, str]] = []

    def follow(self, name: str, arguments: str) -> None:
        if name not in _GROUPS and name not in _WITH_OPTIONS:
            return
        if arguments == "push":
            self._saved.append(dict(self._groups))
        elif arguments == "pop":
            self._groups = self._saved.pop() if self._saved else self._groups
        else:
            text = name if name == ".thumb_func" else f"{name} {arguments}".strip()
            option = _OPTION.match(arguments)
            group = _GROUPS.get(name) or f"{name} {option and option[1]}"
            self._groups.pop(group, None)
            if len(self._groups) < _MOST_IN_FORCE:
                self._groups[group] = _SPELLINGS.get(text, text)
        self.in_force = tuple(self._groups.values())


class _DpNote(NamedTuple):
    """The insn that a ``-dp`` comment names. ``empty`` is true if the insn's length is 0."""

    insn: InsnNote
    empty: bool


class _DpNotes:
    """Reads GCC's ``-dp`` and ``-dP`` comments; see output_asm_name in final.cc.

    ``-dP`` prints an insn's RTL before its first line. ``-dp`` names the insn at the end of that
    line.
    """

    def __init__(self) -> None:
        self._rtl: list[str] = []
        self._depth = 0

    def take_rtl(self, comment: str) -> bool:
        """Whether a whole-line comment is part of an insn's RTL. If so, the comment is saved."""
        if _INSN.match(comment):
            self._rtl, self._depth = [], 0
        elif self._depth <= 0:
            return False
        self._rtl.append(comment)
        bare = re.sub(r'"(?:[^"\\]|\\.)*"', "", comment) if '"' in comment else comment
        self._depth += bare.count("(") - bare.count(")")
        return True

    def end_rtl(self) -> None:
        """End the insn being read, even if its brackets do not balance."""
        self._depth = 0

    def note_in(self, comment: str) -> _DpNote | None:
        start = comment.rfind("[c=")
        found = _NOTE.match(comment, start) if start >= 0 else None
        if not found:
            return None
        rtl, self._rtl = "\n".join(self._rtl) or None, []
        alternative = int(found["number"]) if found["number"] else None
        return _DpNote(InsnNote(found["name"], alternative, rtl), found["length"] == "0")


class _AssemblyReader:
    """Turns the lines of a file, one at a time, into statements, labels and regions."""

    def __init__(self, path: str, syntax: LineSyntax) -> None:
        self.directives = _Directives()
        self._path = path
        self._syntax = syntax
        # `#` starts a whole-line comment on every target. mddb also accepts `//` on every target.
        self._line_comments = (*syntax.comment, "//", "#")
        marks = filter(None, ("/*", "//", *syntax.comment, syntax.separator))
        self._marks = re.compile("|".join((r'"(?:[^"\\]|\\.)*"?', *map(re.escape, marks))))
        self._gcc = _DpNotes()
        self._statements: list[Statement] = []
        self._labels: list[Label] = []
        self._functions: set[str] = set()
        self._sections = Sections()
        self._section_of: list[Section] = []
        self._markers = Markers(path)
        # Packets are found by line number, so macros are not expanded on a target with packets.
        self._macros = MacroExpander(path, self._statement, expands=not syntax.packets)
        self._prefixes: list[str] = []
        self._open_comment: int | None = None
        self._ended = False

    def read(self, source: SourceLine) -> None:
        number, line = source.number, source.text.strip()
        if self._ended:
            return
        if self._open_comment is None and line.startswith(self._line_comments):
            self._whole_line_comment(number, line)
            return
        self._gcc.end_rtl()
        texts, comment = self._split(number, line)
        count = len(self._statements)
        for text in texts:
            self._macros.take(SourceLine(number, text, source.gap))
        if comment and (note := self._gcc.note_in(comment)):
            if len(self._statements) == count:
                self._add_silent(number, texts[0].strip())
            self._attach_note(note, count)
        elif len(self._statements) > count:
            self._adopt_note(count)
        self._marker(number, comment)

    def finish(self) -> Listing:
        if self._open_comment is not None:
            raise InputError(self._path, self._open_comment, "this /* comment is never closed")
        self._macros.finish()
        linked = link(self._statements, self._section_of, self._labels, self._functions)
        regions = self._markers.regions(len(linked))
        return Listing(self._path, *by_section(linked, self._section_of, regions), [])

    def _split(self, number: int, line: str) -> tuple[list[str], str]:
        """The statements of a line, and the comment at its end."""
        texts, position = [""], 0
        while True:
            if self._open_comment is not None:
                if (end := line.find("*/", position)) < 0:
                    return texts, ""
                self._open_comment, position = None, end + 2
            found = self._marks.search(line, position)
            texts[-1] += line[position : found.start() if found else None]
            if not found:
                return texts, ""
            mark, position = found[0], found.end()
            if mark[0] == '"':
                texts[-1] += mark
            elif mark == "/*":
                self._open_comment = number
            elif mark == self._syntax.separator:
                texts.append("")
            else:
                return texts, line[position:]

    def _statement(self, line: SourceLine) -> None:
        number, text, gap = line
        if text.lstrip().startswith("#"):
            self._markers.follow(number, text, len(self._statements))
            return
        text = (self._without_labels(text) if ":" in text else text).strip()
        if not text or _NO_INSTRUCTION.match(text):
            return
        word, *rest = text.split(None, 1)
        if word[0] == "." and word.lower() not in _RAW_INSTRUCTIONS:
            self._directive(line._replace(text=text), word.lower(), one_line("".join(rest)))
        elif text in self._syntax.prefixes:
            self._prefixes.append(text)
        else:
            self._instruction(number, " ".join((*self._prefixes, text)), gap)
            self._prefixes.clear()

    def _without_labels(self, text: str) -> str:
        position, place = 0, (len(self._statements), self._sections.current)
        while found := _LABEL.match(text, position):
            self._labels.append(Label(found[1] or found[2], *place))
            position = found.end()
        if not position and (found := _DEMANGLED_LABEL.match(text.strip())):
            self._labels.append(Label(found[1], *place))
            return ""
        return text[position:]

    def _directive(self, line: SourceLine, name: str, arguments: str) -> None:
        if name == ".type" and (function := _FUNCTION_TYPE.match(arguments)):
            self._functions.add(function[1].strip())
        elif name == ".end" and not arguments and not line.gap:
            self._ended = True
        elif _DATA.fullmatch(name):
            self._data(line)
        else:
            self._sections.follow(name, arguments)
            self.directives.follow(name, arguments)

    def _data(self, line: SourceLine) -> None:
        """Add a statement for a data directive among code. Consecutive directives share one."""
        count, section = len(self._statements), self._sections.current
        goes_on = count and self._statements[-1].data and self._section_of[-1] == section
        labelled = self._labels and self._labels[-1].statement == count
        if section[0] in self._sections.code and (labelled or not goes_on):
            self._add(data_statement(AsmLine(line.number, line.text)))

    def _instruction(self, number: int, text: str, gap: str | None) -> None:
        shown, in_force = one_line(text), self.directives.in_force
        # Under MIPS's `.set reorder`, the assembler fills delay slots itself.
        delayed = self._syntax.has_delay_slot(shown.partition(" ")[0]) and (
            ".set reorder" not in in_force
        )
        text, unsure = self._macros.with_values(text, intel=INTEL_SYNTAX in in_force)
        line = AsmLine(number, text, directives=in_force)
        self._sections.code.add(self._sections.current[0])
        statement = Statement(line, shown, delayed=delayed, gap=gap or unsure)
        self._add(self._markers.applied_to(statement))

    def _add_silent(self, number: int, text: str) -> None:
        line = AsmLine(number, text, directives=self.directives.in_force)
        self._add(Statement(line, one_line(text), silent=True))

    def _add(self, statement: Statement) -> None:
        if len(self._statements) == INSTRUCTIONS.most:
            raise INSTRUCTIONS.passed(Place(self._path, statement.line.number))
        self._statements.append(statement)
        self._section_of.append(self._sections.current)

    def _whole_line_comment(self, number: int, line: str) -> None:
        comment = line.lstrip("".join(self._line_comments))
        if self._gcc.take_rtl(comment):
            return
        self._marker(number, comment)
        if note := self._gcc.note_in(comment):
            index = None if note.empty else next(self._awaiting_a_note(), None)
            if index is None:
                index = len(self._statements)
                self._add_silent(number, line.partition("\t")[0])
            self._attach_note(note, index, number)

    def _awaiting_a_note(self) -> Iterator[int]:
        """The indices of the recent statements that a whole-line ``-dp`` comment may describe."""
        for index in range(len(self._statements) - 1, -1, -1)[:2]:
            statement = self._statements[index]
            if statement.line.note:
                return
            if statement.shown != "nop" and not statement.data:
                yield index

    def _attach_note(self, note: _DpNote, index: int, number: int | None = None) -> None:
        statement = self._statements[index]
        if statement.data:  # The note says which insn these bytes are.
            line = statement.line._replace(directives=self.directives.in_force)
            statement = statement._replace(line=line, data=False, gap=None)
        self._statements[index] = statement._replace(
            line=statement.line._replace(note=note.insn),
            note_line=None if number == statement.line.number else number,
        )

    def _adopt_note(self, index: int) -> None:
        """Move the ``-dp`` comment of a preceding directive to the instruction at ``index``."""
        before = self._statements[index - 1] if index else None
        if not (before and before.silent and before.line.note and before.shown.startswith(".")):
            return
        if self._statements[index].line.number != before.line.number + 1:
            return
        del self._statements[index - 1], self._section_of[index - 1]
        for position in range(len(self._labels) - 1, -1, -1):
            if self._labels[position].statement < index:
                break
            self._labels[position] = self._labels[position]._replace(statement=index - 1)
        self._attach_note(_DpNote(before.line.note, empty=False), index - 1, before.line.number)

    def _marker(self, number: int, comment: str) -> None:
        """Pass on a region marker as a statement, so that macros and conditionals apply to it."""
        if "-" in comment and MARKER.match(comment):
            self._macros.take(SourceLine(number, f"#{comment}"))
