"""Splits a text into rows and cells: CSV, Markdown, or the text of one of Arm's guides."""

import csv
import html
import io
import re
from collections.abc import Iterator
from itertools import islice

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.text import tidy
from mddb.ingest.timing_table.spreadsheet import (
    CELLS,
    ROWS,
    Sheet,
    SheetRow,
    is_header,
    sheet_row,
)

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_THE_HEADER = 100
# The line under the header of a Markdown table.
_RULE = re.compile(r"^(?=.*\|)[ \t|:]*+-[ \t|:-]*+$", re.MULTILINE)
_TITLE = re.compile(r"#+ |\W{0,2}Table [0-9]")
_MARKUP = re.compile(r"<sup>[^<]*</sup>|\[\^\w+\]|</?(?:b|i|code|strong|em)>|`")
_BOLD = re.compile(r"(\*\*|__)([^*]{1,2000}?)\1")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)

_GUIDE_HEADER = re.compile(
    r"^[ \f]*+Instruction [Gg]roup ++(?P<names>(?P<set>AArch\d\d|SVE)?[ Ia-z]{0,60}? )"
    r"Exec(?:ution)?(?: [Ll]atency)? ++(?P<throughput>Execution)(?: [Tt]hroughput)?"
    r" ++(?P<units>Utilized)",
    re.MULTILINE,
)
_HEADER_END = re.compile(r"(?i)(?:\s*+(?:instructions?|latency|throughput|pipelines?))+\s*")
_GUIDE_TITLE = re.compile(r"\s*+(?:#+ |Table [0-9]|[0-9]+(?:\.[0-9]+)+ +[A-Z])")
_GUIDE_END = re.compile(r"\s*+(?:```|Notes?:?$)")
_LATENCY = re.compile(
    r"(?<= )(?:-|\([0-9]+\)|[0-9]+(?:(?:, ?| to | ?- ?)[0-9]+)*(?: ?\([0-9]+\))?)$"
)
_MNEMONIC = r"[A-Z][A-Z0-9]*(?: ?[({][A-Z0-9]+[)}][A-Z0-9]*)*(?:\.\w+)?"
_MNEMONICS = re.compile(rf"(?<= )(?:-|{_MNEMONIC}(?:, ?{_MNEMONIC})*,?)$")
_FIGURES = re.compile(r" [0-9][0-9/()]* {2,}+[0-9][0-9/]*(?: to | {2}|$)")
_NOTE_NUMBERS = re.compile(r" +(?:-|[0-9][0-9, ]*)$")
# How many characters to the left of its heading a cell can start.
_DRIFT = 3
_MNEMONICS_DRIFT = 12
_WIDEST_LINE = 400


def text_sheet(text: str, path: str) -> Sheet:
    """The rows of a text. The format (Arm's guide, Markdown or CSV) is detected."""
    ROWS.check(text.count("\n"), Place(path, ROWS.most + 1))
    CELLS.check(sum(map(text.count, _SEPARATORS)), Place(path, 1))
    if _GUIDE_HEADER.search(text):
        return Sheet(list(_guide_rows(tidy(text))))
    if _RULE.search(text):
        return Sheet(list(_markdown_rows(tidy(text))), "|")
    for separator in _SEPARATORS:
        rows = islice(_csv_rows(text, path, separator), _ROWS_ABOVE_THE_HEADER)
        if header := next(filter(is_header, rows), None):
            return Sheet(list(_csv_rows(text, path, separator, header.line)), separator)
    return Sheet([])


def _csv_rows(text: str, path: str, separator: str, header: int = 0) -> Iterator[SheetRow]:
    """The rows of a CSV text. Quoting is checked only from the ``header`` line on."""
    lines = io.StringIO(re.sub(f'" ++(?=[{separator}\n])', '"', text))
    number, done = 0, 0
    for strict, part in (False, islice(lines, header - 1 if header else None)), (True, lines):
        reader = csv.reader(part, delimiter=separator, skipinitialspace=True, strict=strict)
        above = done
        try:
            for cells in reader:
                number += 1
                yield sheet_row(done + 1, cells)._replace(number=number)
                done = above + reader.line_num
        except csv.Error as error:
            if header:
                raise InputError(path, done + 1, f"check the quotes of this row: {error}") from None
            return


def _markdown_rows(text: str) -> Iterator[SheetRow]:
    """The rows of the Markdown tables, and the titles between them. Other text is skipped."""
    lines = text.split("\n")
    in_table = False
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        starts = "|" in line and bool(_RULE.match(below))
        in_table = starts or (in_table and bool(line.strip())) or line.lstrip().startswith("|")
        if _TITLE.match(line) and not starts:
            in_table = False
            yield sheet_row(number, [line.strip("#* ")])._replace(role="title")
        elif in_table and not _RULE.match(line):
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            row = sheet_row(number, map(_without_markup, cells))
            yield row._replace(role="header") if starts and any(row.cells) else row


def _without_markup(cell: str) -> str:
    cell = _BOLD.sub(r"\2", _MARKUP.sub("", _LINE_BREAK.sub(" ", cell)))
    return html.unescape(re.sub(r"\\([^\w\s])", r"\1", cell))


def _guide_rows(text: str) -> Iterator[SheetRow]:
    """The headers, rows and titles of an Arm optimization guide, from `pdftotext -layout`.

    A cell can wrap onto further lines. The throughput and pipelines stay under their headings. The
    instructions and latency can shift left when the cell before them is full.
    """
    header: re.Match[str] | None = None
    wrapped: list[str] = []
    first = 0
    for number, line in enumerate([*text.replace("\f", "").split("\n"), ""], 1):
        line = line[:_WIDEST_LINE].rstrip()
        new_header = _GUIDE_HEADER.match(line)
        ends = _GUIDE_TITLE.match(line) or _GUIDE_END.match(line)
        starts = header and not (new_header or ends) and _starts_a_row(line, header, wrapped)
        if header and wrapped and (new_header or ends or starts or not line):
            yield sheet_row(first, _cells(wrapped, header))
            wrapped = []
        if new_header:
            header = new_header
            names = f"{header['set'] or 'AArch64'} instructions"
            headings = ["Instruction group", names, "Exec latency", "Execution throughput"]
            yield sheet_row(number, [*headings, "Utilized pipelines"])
        elif ends:
            header = None
            if _GUIDE_TITLE.match(line):
                yield sheet_row(number, [line.strip("# ")])._replace(role="title")
        elif starts:
            first, wrapped = number, [line]
        elif wrapped:
            wrapped.append(line)
        elif header and line and not _HEADER_END.fullmatch(line):
            yield sheet_row(number, ["", line])
        elif _FIGURES.search(line):
            yield sheet_row(number, line.split())._replace(role="header")


def _split(line: str, column: int) -> tuple[str, str]:
    """The line split at a column. A word that runs over the column stays on the left."""
    at = line.find(" ", max(column - 1, 0))
    return (line, "") if at < 0 else (line[:at], line[at:])


def _figures(line: str, header: re.Match[str]) -> tuple[str, str, str]:
    """A line split into the text before its throughput, the throughput, and the pipelines."""
    start, units = _split(line, header.start("units") - _DRIFT)
    left, throughput = _split(start, header.start("throughput") - _DRIFT)
    return left.rstrip(), throughput.strip(), _NOTE_NUMBERS.sub("", units).strip()


def _starts_a_row(line: str, header: re.Match[str], wrapped: list[str]) -> bool:
    """Whether the line starts a row: it has a throughput that does not continue the line above."""
    if wrapped and _figures(wrapped[-1], header)[1].endswith(("to", ",")):
        return False
    return bool(re.match("[-0-9]", _figures(line, header)[1]) or _FIGURES.search(line))


def _cells(lines: list[str], header: re.Match[str]) -> list[str]:
    """The cells of one row of a guide, from its lines.

    If the row does not line up with the columns, the result is its first line and a `-` cell.
    """
    lefts, throughputs, units = zip(*(_figures(line, header) for line in lines), strict=True)
    latency = _LATENCY.search(lefts[0])
    head = lefts[0][: latency.start() if latency else 0].rstrip()
    leftmost = max(header.start("names") - _MNEMONICS_DRIFT, 0)
    mnemonics = _MNEMONICS.search(head, max(head.rfind("  "), leftmost))
    if not (latency and mnemonics and throughputs[0]):
        return [lines[0], "-"]
    groups, names = zip(
        *(_split(left, mnemonics.start()) for left in (head, *lefts[1:])), strict=True
    )
    return [" ".join(cell) for cell in (groups, names, [latency[0]], throughputs, units)]
