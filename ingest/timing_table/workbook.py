"""Reads the sheets of an xlsx or ods workbook. A merged cell is copied into each of its rows."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum
from python_calamine import CellError as FormulaError

from mddb.description.place import Place
from mddb.description.timing_table import TimingTable
from mddb.errors import InputError
from mddb.ingest.text import MAX_FILE_BYTES
from mddb.ingest.timing_table.sheet_choice import SheetChoice, names_a_cpu
from mddb.ingest.timing_table.spreadsheet import (
    CELLS,
    ROWS,
    Sheet,
    is_header,
    read_sheets,
    sheet_row,
)
from mddb.ingest.timing_table.xml_tags import CHUNK, xml_tags
from mddb.limits import Budget, Limit
from mddb.names import some

_UNPACKED = Limit(MAX_FILE_BYTES, "bytes in the unpacked workbook")
_UNREADABLE = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError
_FILLED_XLSX_CELL = re.compile(
    rb"""[<:]c\s(?:[^<>]*?\s)?r=["']([A-Z]{1,9})([0-9]{1,18})[^<>]*(?<!/)>"""
)

# The (row, column) of a merged cell's top left corner, and of its bottom right corner.
_Merge = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(data: bytes, path: str, choice: SheetChoice) -> TimingTable:
    try:
        ods_merges = _check_size_and_find_merges(zipfile.ZipFile(io.BytesIO(data)), path)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        chosen = list(filter(choice.wants, names))
        if not chosen and choice.sheet is not None:
            raise choice.refusal(path, "sheet", names)
        sheets = [_sheet(workbook, name, ods_merges) for name in chosen or names]
    except _UNREADABLE as error:
        raise InputError(path, None, f"cannot be read as xlsx or ods: {error}") from None
    sheets = [sheet for sheet in sheets if any(map(is_header, sheet.rows))]
    read = [sheet.name for sheet in sheets]
    if len(sheets) > 1 and (chosen or any(map(names_a_cpu, read))):
        raise choice.refusal(path, "sheet", read)
    table = read_sheets(sheets, path)
    if len(names) > 1:
        others = [name for name in names if name not in read]
        table.notes.insert(0, f"sheets read: {some(read, 10)}; not read: {some(others) or 'none'}")
    return table


def _sheet(
    workbook: CalamineWorkbook, name: str, ods_merges: dict[str, list[_Merge]] | None
) -> Sheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=ods_merges is None)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    texts = [list(map(_as_text, row)) for row in values]
    merges = sheet.merged_cell_ranges if ods_merges is None else ods_merges.get(name)
    for (top, column), (bottom, _) in merges or ():
        for row in texts[top + 1 : bottom + 1]:
            row[column : column + 1] = texts[top][column : column + 1]
    return Sheet([sheet_row(number, row) for number, row in enumerate(texts, 1)], name=name)


def _as_text(value: object) -> str:
    if isinstance(value, FormulaError):
        return value.value
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _check_size_and_find_merges(
    archive: zipfile.ZipFile, path: str
) -> dict[str, list[_Merge]] | None:
    """Check a workbook's size against the limits. For ods, also return each sheet's merged cells.

    The check comes first because calamine allocates the whole rectangle up to a sheet's last cell.
    calamine does not report the merged cells of an ods file.
    """
    place = Place(path, 1)
    _UNPACKED.check(sum(member.file_size for member in archive.infolist()), place)
    names = archive.namelist()
    merges: dict[str, list[_Merge]] | None = None
    if "content.xml" in names:
        merges = defaultdict(list)
        sizes = _ods_sizes(archive, path, merges)
    elif "xl/workbook.xml" in names:
        sizes = (_xlsx_size(archive.read(name)) for name in names if name.endswith(".xml"))
    else:
        raise InputError(path, None, "is a zip file, but no xlsx or ods workbook")
    rows, cells = Budget(ROWS), Budget(CELLS)
    for height, width in sizes:
        rows.spend(height, place)
        cells.spend(height * width, place)
    return merges


def _xlsx_size(xml: bytes) -> tuple[int, int]:
    found = _FILLED_XLSX_CELL.findall(xml)
    width = 0
    for letter in max({letters for letters, _ in found}, key=lambda s: (len(s), s), default=b""):
        width = width * 26 + letter - ord("A") + 1
    return max((int(row) for _, row in found), default=0), width


def _ods_sizes(
    archive: zipfile.ZipFile, path: str, merges: dict[str, list[_Merge]]
) -> Iterator[tuple[int, int]]:
    """The height and width of each sheet. Adds the cells that span rows to ``merges``."""
    sheet = ""
    height = width = row = next_row = column = 0
    with archive.open("content.xml") as stream:
        for _, name, attributes in xml_tags(iter(partial(stream.read, CHUNK), b""), path):
            if name == "table:table":
                yield height, width
                sheet = attributes.get("table:name", "")
                height = width = next_row = 0
            elif name == "table:table-row":
                row, column = next_row, 0
                next_row += abs(int(attributes.get("table:number-rows-repeated", 1)))
            elif name in ("table:table-cell", "table:covered-table-cell"):
                if (span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                    merges[sheet].append(((row, column), (row + span - 1, column)))
                column += abs(int(attributes.get("table:number-columns-repeated", 1)))
                if "office:value-type" in attributes:
                    height, width = next_row, max(width, column)
    yield height, width
