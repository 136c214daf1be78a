"""Reads an excerpt of GCC's machine descriptions, using the reader of whole files."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mddb.description.scheduling import Stage, Timing
from mddb.description.source import Description
from mddb.errors import InputError
from mddb.ingest.gcc.directive import DIRECTIVE_OPENING, Directive, comma_list
from mddb.ingest.gcc.read.parser import DirectiveReader
from mddb.ingest.gcc.reader import read_forms
from mddb.ingest.hit_lists import Passage

MAX_REJECTED_FORMS = 20
UNKNOWN_GUARD = "guard not shown"

_LINE_THAT_OPENS = re.compile(rf"^[ \t]*{DIRECTIVE_OPENING.pattern}", re.MULTILINE)
_COMMENT = re.compile(r"\s*;.*")
_NAMESPACES = {
    "define_automaton": "automaton",
    "define_insn_reservation": "class",
    **dict.fromkeys(("define_cpu_unit", "define_query_cpu_unit", "define_reservation"), "unit"),
    **dict.fromkeys(("define_attr", "define_enum_attr"), "attribute"),
}
# A directive that is cut short is kept only if it shows this many arguments.
_ARGUMENTS_NEEDED = {"define_bypass": 3, "define_attr": 2, "define_enum_attr": 2}
_BYPASS_CUT_AMONG_CONSUMERS = re.compile(r'(\s*\(define_bypass[^"]*+"[^"]*+"\s*+"[^"]*),[^",]*+')


class _Shown(NamedTuple):
    """A directive, and the offsets in its passage between which the excerpt shows it."""

    form: Directive
    passage: Passage
    start: int
    end: int


def read(passages: Sequence[Passage], empty: Description) -> Description:
    for passage in passages:
        passage.understand_lines(_COMMENT)
    shown = [each for passage in passages for each in _forms(passage) if _is_usable(each.form)]
    kept, description = _build(list(_without_redeclarations(shown)), empty)
    for each in kept:
        each.passage.understand(each.start, each.end)
    undeclared = {unit.name for unit in description.units if unit.place is None}
    timings = [_without_guesses(timing, undeclared) for timing in description.timings]
    return description._replace(timings=timings)


def _forms(passage: Passage) -> Iterator[_Shown]:
    """The directives in a passage, each parsed alone so that a cut one spoils no other."""
    starts = [opening.start() for opening in _LINE_THAT_OPENS.finditer(passage.text)]
    for start, end in pairwise([*starts, len(passage.text)]):
        place = passage.place_at(start)
        text = passage.text[start:end]
        if cut := _BYPASS_CUT_AMONG_CONSUMERS.fullmatch(text):
            text = f'{cut[1]}"'
        parser = DirectiveReader(text, place.path, place.line)
        try:
            for form in parser.forms():
                yield _Shown(form, passage, start, passage.start_of_line(parser.line) + 1)
        except InputError:
            if unfinished := parser.unfinished():
                yield _Shown(_with_unknown_ending(unfinished), passage, start, end)


def _with_unknown_ending(form: Directive) -> Directive:
    """A cut directive, with the guard or C block that it may still have marked as unknown."""
    rtx = form.rtx
    if rtx.code == "define_bypass" and rtx.args[3] is None:
        rtx = rtx.with_arg(3, f"{UNKNOWN_GUARD} at {form.place}")
    elif rtx.code.endswith("_predicate") and rtx.args[2] is None:
        rtx = rtx.with_arg(1, None)
    return form._replace(rtx=rtx)


def _is_usable(form: Directive) -> bool:
    needed = _ARGUMENTS_NEEDED.get(form.rtx.code, 1)
    return form.rtx.code != "include" and None not in form.rtx.args[:needed]


def _without_redeclarations(shown: list[_Shown]) -> Iterator[_Shown]:
    """The directives, without any that declares a name a second time."""
    declared: set[tuple[str | None, str]] = set()
    for each in shown:
        namespace = _NAMESPACES.get(each.form.rtx.code)
        listed = comma_list(each.form.rtx.args[0]) if namespace else ()
        names = {(namespace, name) for name in listed}
        if declared.isdisjoint(names):
            declared |= names
            yield each


def _build(shown: list[_Shown], empty: Description) -> tuple[list[_Shown], Description]:
    """The directives that the reader accepts, and the description that they make."""
    warnings: list[str] = []
    while True:
        try:
            description = read_forms((each.form for each in shown), empty.files)
        except InputError as error:
            others = [each for each in shown if not _is_blamed(each, error)]
            if len(others) == len(shown) or len(warnings) == MAX_REJECTED_FORMS:
                raise
            warnings.append(f"{error}; this form is left out")
            shown = others
        else:
            return shown, description._replace(warnings=[*warnings, *description.warnings])


def _is_blamed(shown: _Shown, error: InputError) -> bool:
    first, last = shown.form.place, shown.passage.place_at(shown.end - 1)
    return error.path == first.path and first.line <= (error.line or 0) <= last.line


def _without_guesses(timing: Timing, undeclared: set[str]) -> Timing:
    """The timing, with stages of unknown length in place of uses of undeclared units.

    An undeclared name may be a reservation of many cycles, and not a unit.
    """
    units = dict.fromkeys(use.unit for uses in timing.alternatives or () for use in uses)
    if undeclared.isdisjoint(units):
        return timing
    stages = tuple(Stage(None, (unit,), None) for unit in units)
    return timing._replace(alternatives=None, stages=stages)
