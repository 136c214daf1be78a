"""Reads a table of instruction timings. The format is detected from the content."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from mddb.description.place import Place
from mddb.description.timing_table import TimingTable
from mddb.errors import InputError, QueryError
from mddb.ingest.text import MAX_FILE_BYTES, opened_input, saved_text
from mddb.ingest.timing_table.sheet_choice import SheetChoice
from mddb.ingest.timing_table.spreadsheet import read_sheets
from mddb.ingest.timing_table.text_rows import text_sheet
from mddb.ingest.timing_table.uops_info import read_uops_info
from mddb.ingest.timing_table.xml_tags import CHUNK
from mddb.limits import Limit

CHARACTERS = Limit(16 * 2**20, "characters")

_ZIP = b"PK\x03\x04"
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "is an xls workbook, or has a password; save it as xlsx, ods or CSV",
    b"%PDF-": "is a PDF file; `pdftotext -layout` makes text of one of Arm's guides",
}
_XML = r"\s*<(?:\?xml|root|!DOCTYPE root)\b"
_OSACA = re.compile(r"^instruction_forms:", re.MULTILINE)
_WINIC = re.compile(r"^[- ] +llvmName: ", re.MULTILINE)
_EXEGESIS = re.compile(r"^mode: ", re.MULTILINE)


def timing_table(
    file: str | Path | None, text: str | None, cpus: Sequence[str] = (), sheet: str | None = None
) -> TimingTable:
    """The table in ``file`` or in ``text``.

    If the input has several tables, ``sheet`` names the one to read. Otherwise the table named
    after ``cpus`` is read.
    """
    if (file is None) == (text is None):
        raise QueryError("give either a table's file or a text")
    choice = SheetChoice(cpus, sheet)
    table = _of_text(text or "", "text", choice) if file is None else _of_file(file, choice)
    if not any(entry.figures or entry.units for entry in table.entries):
        reasons = [f"line {entry.line}: {entry.skipped}" for entry in table.entries[:1]]
        raise InputError(table.path, None, "; ".join(["holds no figures", *reasons, *table.notes]))
    return table


def _of_file(file: str | Path, choice: SheetChoice) -> TimingTable:
    with opened_input(file) as (path, stream):
        start = stream.read(CHUNK)
        if re.match(_XML.encode(), start):
            return read_uops_info(
                chain([start], iter(partial(stream.read, CHUNK), b"")), path, choice
            )
        data = start + stream.read(MAX_FILE_BYTES)
    for mark, message in _OTHER_FILES.items():
        if data.startswith(mark):
            raise InputError(path, None, message)
    if data.startswith(_ZIP):
        from mddb.ingest.timing_table.workbook import read_workbook

        return read_workbook(data, path, choice)
    return _of_text(saved_text(data, path), path, choice)


def _of_text(text: str, path: str, choice: SheetChoice) -> TimingTable:
    if len(text) > CHARACTERS.most:
        raise CHARACTERS.passed(Place(path, text.count("\n", 0, CHARACTERS.most) + 1))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if re.match(_XML, text):
        return read_uops_info([text], path, choice)
    if choice.sheet is not None:
        raise InputError(path, None, "has no sheets; --sheet is for workbooks and uops.info's XML")
    if _OSACA.search(text):
        from mddb.ingest.timing_table.osaca import read_osaca

        return read_osaca(text, path)
    if (winic := _WINIC.search(text)) or _EXEGESIS.search(text):
        from mddb.ingest.timing_table.measurements import read_exegesis, read_winic

        return read_winic(text, path) if winic else read_exegesis(text, path)
    return read_sheets([text_sheet(text, path)], path)
