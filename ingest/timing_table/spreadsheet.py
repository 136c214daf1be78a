"""Converts rows of cells, from any file format, into a table of timings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from mddb.description.place import Place
from mddb.description.timing_table import Expected, TableEntry, TimingTable
from mddb.errors import InputError
from mddb.ingest.text import tidy
from mddb.ingest.timing_table.cells import (
    ENTRIES,
    AmbiguousCellError,
    CellError,
    Column,
    figure,
    instructions_in,
    unit_names,
)
from mddb.limits import Limit
from mddb.names import counted, some

ROWS = Limit(200_000, "rows")
CELLS = Limit(2_000_000, "cells")

_FIGURES: tuple[Column, ...] = ("latency", "throughput", "per_cycle")
# A regex for each column's heading. It is matched against the lower-cased letters and digits.
_HEADINGS = {
    "instruction": r"(aarch\d\d|a64|sve2?|asimd)?instructions?|mnemonics?",
    "operands": r"operands?",
    "group": r"(instruction)?group",
    "latency": r"(exec(ution)?)?lat(ency)?((in)?cycles)?",
    "throughput": r"(recip(rocal)?|inverse|r)?(throughput|tput|tp)(reciprocal|(in)?cycles)?",
    "per_cycle": r"((exec(ution)?)?throughput)?(instructions)?percycle|(throughput)?ipc",
    "units": r"(utili[sz]ed|execution)?(pipelines?|pipes?|ports|units)|[\u00b5\u03bcu]opseachport",
    "consumer": r"consumer",
}
_HEADING = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _HEADINGS.items()))
# Headings that identify Arm's guides, where "Execution throughput" is in instructions per cycle.
_ARM = re.compile(r"(aarch\d\d|sve2?)instructions?|utili[sz]edpipelines?")
_ALSO_ARM = ("instructiongroup", "execlatency")
_FOOTNOTE_MARKS = re.compile("[\u2020\u2021\u00a7\u00b9\u00b2\u00b3\u2070-\u2079]")
_PROSE = re.compile(
    r"[A-Z][a-z]{2}|.*\b[Ii]nstructions\b|(?:[0-9.]+|[a-z]\)|[#*]+) |S(?:VE2?|ME)$|ASIMD$|```"
)
_NOTE_LETTER = re.compile(r"[^\W\d]\)")
_FOOTNOTE = re.compile(r"(?:[0-9]+\.?|[a-z]\)|\*+) |Notes?\b|sep=|```|.*\.$")


class SheetRow(NamedTuple):
    """A row of a sheet.

    ``line``: the line of the file on which the row starts.
    ``number``: the row number that a spreadsheet program shows.
    ``role``: set if the file's markup shows that the row is a title or starts a table.
    """

    line: int
    number: int
    cells: list[str]
    role: Literal["title", "header"] | None = None


class Sheet(NamedTuple):
    rows: list[SheetRow]
    separator: str = ","
    name: str = ""


class _Header(NamedTuple):
    """A table's header row. ``columns`` has the index of each column that is read."""

    row: SheetRow
    columns: dict[str, int]

    @property
    def is_vendors(self) -> bool:
        """Whether the table looks like a vendor's.

        A user cannot correct such a table, so ambiguous cells are skipped instead of being errors.
        """
        return "operands" in self.columns or "group" in self.columns


class _RowError(Exception):
    """An error in a row that makes the whole table unreadable."""


def sheet_row(line: int, cells: Iterable[str]) -> SheetRow:
    return SheetRow(line, line, [_tidied(cell) if cell else "" for cell in cells])


def is_header(row: SheetRow) -> bool:
    """Whether the row has a heading for instructions, and another for figures or units."""
    if not any(_heading(cell) in ("instruction", "operands") for cell in row.cells):
        return False
    names = _column_names(row)
    return "instruction" in names and any(name in (*_FIGURES, "units") for name in names)


def read_sheets(sheets: Sequence[Sheet], path: str) -> TimingTable:
    if not any(is_header(row) for sheet in sheets for row in sheet.rows):
        message = "one column must be headed instruction, and another latency, throughput"
        raise InputError(path, None, f"has no header: {message} or per_cycle")
    reader = _SheetReader(path)
    for sheet in sheets:
        reader.read(sheet, several=len(sheets) > 1)
    notes = [
        f"passed over {counted(len(lines), 'row')} {why}: {some(lines)}"
        for why, lines in reader.skipped.items()
    ]
    return TimingTable(path, reader.entries, notes, unread_columns=tuple(reader.unread))


class _SheetReader:
    """Reads sheets into table entries.

    ``skipped`` maps each reason for skipping rows to their line numbers. ``unread`` has the
    headings of the columns that were ignored.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self.entries: list[TableEntry] = []
        self.skipped: dict[str, list[str]] = defaultdict(list)
        self.unread: dict[str, None] = {}

    def read(self, sheet: Sheet, several: bool) -> None:
        name = sheet.name if several else None
        faults = []
        for row, header, section in self._timing_rows(sheet, name):
            try:
                entries = _entries(row, header, sheet.separator)
            except _RowError as error:
                faults.append((row, str(error)))
            else:
                self.entries += [entry._replace(section=section, sheet=name) for entry in entries]
                if not entries:
                    self._skip(row, name, "with - for every figure")
            ENTRIES.check(len(self.entries) + len(faults), Place(self._path, row.line))
        if faults:
            raise _refusal(self._path, sheet, faults)

    def _timing_rows(
        self, sheet: Sheet, name: str | None
    ) -> Iterator[tuple[SheetRow, _Header, str | None]]:
        """Each row that describes an instruction, with the header and section title above it."""
        header, title, above = None, name, ""
        for row in sheet.rows:
            filled = [cell for cell in row.cells if cell]
            if row.role == "title":
                title = " ".join(filled)
            elif is_header(row):
                header, above = _header(row, self._path), ""
            elif len(filled) == 1 and (header is None or _is_title(row, header)):
                title, above = _new_title(row, header) or title, ""
                if header:
                    self._skip(row, name, "of titles and notes")
            elif filled and (header is None or row.role == "header"):
                header = None
                self._skip(row, name, "under no header of instructions and figures")
            elif filled and header:
                self._note_unread(row, header)
                if _NOTE_LETTER.fullmatch(filled[0]):
                    self._skip(row, name, "of titles and notes")
                elif any(_cells(row, header).values()):
                    row = _with_inherited_instruction(row, header, above)
                    above = _cells(row, header)["instruction"]
                    yield row, header, _section(title, header)
                else:
                    self._skip(row, name, "with nothing in the columns that are read")

    def _skip(self, row: SheetRow, sheet: str | None, why: str) -> None:
        self.skipped[why].append(f"{sheet}:{row.line}" if sheet else str(row.line))

    def _note_unread(self, row: SheetRow, header: _Header) -> None:
        read = header.columns.values()
        for at, (heading, cell) in enumerate(zip(header.row.cells, row.cells, strict=False)):
            if (heading or cell) and at not in read:
                self.unread[heading or f"column {at + 1}"] = None


@lru_cache(maxsize=4096)
def _tidied(cell: str) -> str:
    return " ".join(_FOOTNOTE_MARKS.sub("", tidy(cell)).split())


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:100].lower())


@lru_cache(maxsize=4096)
def _heading(cell: str) -> str | None:
    found = _HEADING.fullmatch(_letters(cell))
    return found.lastgroup if found else None


def _column_names(row: SheetRow) -> list[str | None]:
    """Each column's key in `_HEADINGS`, from a header row; None for a column that is ignored."""
    headings = list(map(_letters, row.cells))
    if headings[:2] == ["", "operands"] and "instruction" not in map(_heading, headings):
        headings[0] = "instruction"  # as on some of Agner Fog's sheets
    is_arm_guide = any(_ARM.fullmatch(heading) or heading in _ALSO_ARM for heading in headings)
    return [
        "per_cycle"
        if is_arm_guide and heading in ("executionthroughput", "execthroughput")
        else _heading(heading)
        for heading in headings
    ]


def _header(row: SheetRow, path: str) -> _Header:
    names = _column_names(row)
    if twice := [name for name in _HEADINGS if names.count(name) > 1]:
        message = f"two columns are headed {twice[0]}; keep one, and rename the other"
        raise InputError(path, row.line, message)
    headings = list(map(_letters, row.cells))
    if "throughput" in headings and any(map(_ARM.fullmatch, headings)):
        message = (
            "in a table with Arm's headings, throughput may be either way round;"
            " head the column per_cycle or reciprocal throughput"
        )
        raise InputError(path, row.line, message)
    return _Header(row, {name: at for at, name in enumerate(names) if name})


def _cells(row: SheetRow, header: _Header) -> dict[str, str]:
    return {name: "".join(row.cells[at : at + 1]) for name, at in header.columns.items()}


def _is_title(row: SheetRow, header: _Header) -> bool:
    """Whether a row's only cell is a title or note, as opposed to a bare instruction."""
    cells = _cells(row, header)
    return bool(cells.get("group") or _PROSE.match(cells["instruction"]))


def _new_title(row: SheetRow, header: _Header | None) -> str | None:
    """The title in a row that has one cell.

    The result is None for a footnote. It is empty if the cell is to the right of the first column
    that is read, since such a cell is taken to be a page footer.
    """
    cell = "".join(row.cells[: min(header.columns.values()) + 1] if header else row.cells)
    return None if _FOOTNOTE.match(cell) else cell


def _section(title: str | None, header: _Header) -> str | None:
    """A row's section: the title, plus the instruction column's heading if that names an ISA."""
    heading = header.row.cells[header.columns["instruction"]]
    named = heading if _letters(heading).startswith(("aarch32", "sve", "asimd")) else None
    return "; ".join(filter(None, [title, named])) or None


def _with_inherited_instruction(row: SheetRow, header: _Header, above: str) -> SheetRow:
    """The row, with its instruction copied from the row above if it has only operands."""
    cells, at = _cells(row, header), header.columns["instruction"]
    if cells["instruction"] or not cells.get("operands"):
        return row
    return row._replace(cells=[*row.cells[:at], above, *row.cells[at + 1 :]])


def _entries(row: SheetRow, header: _Header, separator: str) -> list[TableEntry]:
    """A row's entries, one for each instruction and set of operands. Dashes alone give none."""
    if any(row.cells[len(header.row.cells) :]):
        raise _RowError(
            f"the row has more cells than the header; put quotes round a cell that holds"
            f" {separator!r}"
        )
    cells = _cells(row, header)
    figures, problems = _figures(cells, header, separator)
    units = unit_names(cells.get("units", ""))
    if not (figures or problems or units):
        if any(cells.get(column) for column in _FIGURES):
            return []
        problems = ["the row has no figure"]
    term, consumer = cells["instruction"], cells.get("consumer", "").strip("-") or None
    if consumer and figures and figures[0].accumulate is not None:
        raise _RowError("the row has a consumer and an accumulate figure; give each a row")
    group = re.sub(r"(?<=\w-) ", "", cells.get("group", "")) or None
    try:
        if not term.strip("-"):
            raise CellError("is missing from its column")
        instructions = instructions_in(term, header.is_vendors)
    except CellError as error:
        if not (term or header.is_vendors):
            raise _RowError("the row has a figure but no instruction") from None
        skipped = f"the instruction {error}"
        return [TableEntry(row.line, term.strip("-")[:100] or group or "?", (), skipped=skipped)]
    entry = TableEntry(row.line, term, figures, consumer, group=group, units=units)
    return [
        entry._replace(
            text=text, operands=kinds or operands or None, skipped="; ".join(problems) or None
        )
        for text, kinds in (instructions if figures or units else [(term, None)])
        for operands in cells.get("operands", "").strip("- ").split(" / ", 8)
    ]


def _figures(
    cells: dict[str, str], header: _Header, separator: str
) -> tuple[tuple[Expected, ...], list[str]]:
    """The figures of a row, and a message for each figure that could not be read."""
    figures, problems = [], []
    # Arm's latencies are integers, so "2,3" is a list of two. The throughputs are then a list too.
    lists = "per_cycle" in cells and "group" in cells and "," in cells.get("latency", "")
    for column in _FIGURES:
        cell = cells.get(column, "")
        try:
            if expected := figure(cell.replace(",", ", ") if lists else cell, column, separator):
                figures.append(expected)
        except CellError as error:
            problems.append(f"the {column} '{cell[:40]}' {error}")
            if isinstance(error, AmbiguousCellError) and not header.is_vendors:
                raise _RowError(problems[-1]) from None
    if figures and re.search(r"(?i)\b(?:load|store)\b", cells.get("group", "")):
        # For a load or store, the figure in brackets is the latency of the base register's update.
        figures[0] = figures[0]._replace(accumulate=None)
    return tuple(figures), problems


def _refusal(path: str, sheet: Sheet, faults: list[tuple[SheetRow, str]]) -> InputError:
    (row, message), *others = faults
    if sheet.name:
        message = f"sheet {sheet.name}: {message}"
    if row.number != row.line:
        message = f"row {row.number}: {message}"
    if others:
        numbers = some((str(other.number) for other, _ in others), 10)
        message += f"\n{counted(len(others), 'more row')} cannot be read: {numbers}"
    return InputError(path, row.line, message)
