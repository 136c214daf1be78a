"""Reads text that shows only some lines of a description."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.errors import InputError
from mddb.ingest.gcc.builder import build
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.formats import DIRECTIVE_OPENING
from mddb.ingest.gcc.parser import Parser
from mddb.ingest.gcc.rtl import Form
from mddb.ingest.gcc.vocabulary import Vocabulary
from mddb.records.basics import Place, SourceFile
from mddb.records.description import Description


class Fragment(NamedTuple):
    """The forms that some text shows, whole or cut short, and the lines that belong to none."""

    forms: list[Form]
    skipped: list[tuple[Place, str]]


def read_fragment(text: str, path: str, files: Sequence[SourceFile]) -> Description:
    """Read ``text``, whose lines stand where they do in the file ``path``."""
    forms, skipped = parse_fragment(text, path)
    return read_forms(forms, files)._replace(skipped=skipped)


def read_forms(forms: Iterable[Form], files: Sequence[SourceFile]) -> Description:
    """The partial description that ``forms`` make, from one file or several."""
    diagnostics = Diagnostics(partial=True)
    shown = (form for form in forms if form.rtx.code != "include")
    description = build(shown, Vocabulary(), diagnostics)
    return description._replace(kind="excerpt", files=files, warnings=diagnostics.warnings())


def parse_fragment(text: str, path: str) -> Fragment:
    """An empty line is a gap, and ends a form. Write a blank line that was shown as one space."""
    fragment = Fragment([], [])
    for first_line, lines in _pieces(text):
        understood = 0
        if DIRECTIVE_OPENING.match(lines[0].lstrip()):
            understood = _parse_piece(lines, Place(path, first_line), fragment.forms)
        fragment.skipped.extend(
            (Place(path, first_line + offset), line)
            for offset, line in enumerate(lines)
            if offset >= understood and not re.match(r"\s*(?:;|$)", line)
        )
    return fragment


def _pieces(text: str) -> Iterator[tuple[int, list[str]]]:
    """Runs of adjacent lines, broken again at each line that opens a form."""
    first_line, lines = 1, list[str]()
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if lines and (not line or DIRECTIVE_OPENING.match(line.lstrip())):
            yield first_line, lines
            lines = []
        if line:
            first_line = first_line if lines else number
            lines.append(line)


def _parse_piece(lines: list[str], start: Place, forms: list[Form]) -> int:
    """Add the piece's forms to ``forms``, and return how many of its lines they take."""
    parser = Parser("\n".join(lines), start.path, start.line)
    understood = 0
    try:
        for form in parser.forms():
            forms.append(form)
            understood = parser.line - start.line + 1
    except InputError:
        if unfinished := parser.unfinished():
            forms.append(unfinished)
            return parser.line - start.line + 1
        return understood
    return len(lines)
