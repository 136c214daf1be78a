"""Reads an excerpt of GCC's ``.md`` files, using the reader for whole files.

A *form* is a top-level directive, such as ``(define_bypass ...)``.
"""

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
# How many arguments a truncated directive needs in order to be kept. Unlisted directives need 1.
_ARGUMENTS_NEEDED = {"define_bypass": 3, "define_attr": 2, "define_enum_attr": 2}
_BYPASS_CUT_AMONG_CONSUMERS = re.compile(r'(\s*\(define_bypass[^"]*+"[^"]*+"\s*+"[^"]*),[^",]*+')


class _LocatedForm(NamedTuple):
    """A directive, with its start and end offsets in its passage."""

    form: Directive
    passage: Passage
    start: int
    end: int


def read(passages: Sequence[Passage], empty: Description) -> Description:
    for passage in passages:
        passage.understand_lines(_COMMENT)
    forms = [each for passage in passages for each in _forms(passage) if _is_usable(each.form)]
    kept, description = _build(list(_without_redeclarations(forms)), empty)
    for each in kept:
        each.passage.understand(each.start, each.end)
    undeclared = {unit.name for unit in description.units if unit.place is None}
    timings = [_with_unknown_lengths(timing, undeclared) for timing in description.timings]
    return description._replace(timings=timings)


def _forms(passage: Passage) -> Iterator[_LocatedForm]:
    """The directives in a passage. Each is parsed alone, so a truncated one affects no other."""
    starts = [opening.start() for opening in _LINE_THAT_OPENS.finditer(passage.text)]
    for start, end in pairwise([*starts, len(passage.text)]):
        place = passage.place_at(start)
        text = passage.text[start:end]
        if cut := _BYPASS_CUT_AMONG_CONSUMERS.fullmatch(text):
            text = f'{cut[1]}"'
        parser = DirectiveReader(text, place.path, place.line)
        try:
            for form in parser.forms():
                yield _LocatedForm(form, passage, start, passage.start_of_line(parser.line) + 1)
        except InputError:
            if unfinished := parser.unfinished():
                yield _LocatedForm(_with_unknown_ending(unfinished), passage, start, end)


def _with_unknown_ending(form: Directive) -> Directive:
    """A truncated directive, marked to show that its end is unknown.

    A bypass may have lost its guard, so it gets an unknown guard. A predicate may have lost its C
    block, so its test becomes unknown.
    """
    rtx = form.rtx
    if rtx.code == "define_bypass" and rtx.args[3] is None:
        rtx = rtx.with_arg(3, f"{UNKNOWN_GUARD} at {form.place}")
    elif rtx.code.endswith("_predicate") and rtx.args[2] is None:
        rtx = rtx.with_arg(1, None)
    return form._replace(rtx=rtx)


def _is_usable(form: Directive) -> bool:
    needed = _ARGUMENTS_NEEDED.get(form.rtx.code, 1)
    return form.rtx.code != "include" and None not in form.rtx.args[:needed]


def _without_redeclarations(forms: list[_LocatedForm]) -> Iterator[_LocatedForm]:
    """The directives, except those that declare a name that is already declared."""
    declared: set[tuple[str | None, str]] = set()
    for each in forms:
        namespace = _NAMESPACES.get(each.form.rtx.code)
        listed = comma_list(each.form.rtx.args[0]) if namespace else ()
        names = {(namespace, name) for name in listed}
        if declared.isdisjoint(names):
            declared |= names
            yield each


def _build(forms: list[_LocatedForm], empty: Description) -> tuple[list[_LocatedForm], Description]:
    """The directives that the reader accepts, and the description built from them.

    A directive that causes an error is dropped with a warning, and the rest are read again.
    """
    warnings: list[str] = []
    while True:
        try:
            description = read_forms((each.form for each in forms), empty.files)
        except InputError as error:
            others = [each for each in forms if not _contains_error(each, error)]
            if len(others) == len(forms) or len(warnings) == MAX_REJECTED_FORMS:
                raise
            warnings.append(f"{error}; this form is left out")
            forms = others
        else:
            return forms, description._replace(warnings=[*warnings, *description.warnings])


def _contains_error(located: _LocatedForm, error: InputError) -> bool:
    first, last = located.form.place, located.passage.place_at(located.end - 1)
    return error.path == first.path and first.line <= (error.line or 0) <= last.line


def _with_unknown_lengths(timing: Timing, undeclared: set[str]) -> Timing:
    """The timing, with stages of unknown length if it uses any undeclared unit.

    An undeclared name may be a ``define_reservation`` that lasts many cycles, and not a unit.
    """
    units = dict.fromkeys(use.unit for uses in timing.alternatives or () for use in uses)
    if undeclared.isdisjoint(units):
        return timing
    stages = tuple(Stage(None, (unit,), None) for unit in units)
    return timing._replace(alternatives=None, stages=stages)
