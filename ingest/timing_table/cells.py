"""Parses one cell of a vendor's timing table: a figure, unit names, or instructions.

A *figure* is a latency or throughput. It can be a number, a range or a list.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice, product
from typing import Literal, NamedTuple

from mddb.description.place import Place
from mddb.description.timing_table import Expected, Field, Tolerance
from mddb.errors import InputError
from mddb.limits import Limit
from mddb.names import counted

ENTRIES = Limit(50_000, "instructions in the table")
# The tolerance for measurements rounded to two decimals. It still distinguishes 1/4 from 1/5.
MEASURED = Tolerance(cycles=0.02, share=0.02)

Column = Literal["latency", "throughput", "per_cycle"]

_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_NO_FIGURE = re.compile(r"-*|n/?a|\?")
# Matches the notations '5-20 and ="5-20", which stop a spreadsheet from making a cell a date.
_KEPT_AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")
# A fraction character such as ½ with no digit before it, or a full-width character.
_SPECIAL_DIGITS = re.compile("(?<![0-9])(?<![0-9] )[\u00bc-\u00be\u2150-\u215e]|[\uff01-\uff5e]")
_EXPONENT = re.compile(r"[0-9](?:\.[0-9]{1,20})?e[-+]?0?[0-9]")
_NUMBER = r"[0-9]{1,9}(?:[.,][0-9]{1,20}| ?/ ?[0-9]{1,9})?|\.[0-9]{1,20}"
_FIGURE = re.compile(
    rf"(?P<first>{_NUMBER})(?: ?(?:-|to|\.\.|~) ?(?P<last>{_NUMBER}))?"
    rf"(?: ?\( ?(?P<accumulate>{_NUMBER}) ?\))?(?: ?cycles?)?"
)
_DATE = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}(?:[ t][0-9: apm]+)?"  # 5/20/2026
    r"|[0-9]{1,2}(?:-|\.-? ?|/)[^\W\d]{3,9}\.?(?:[-/ ][0-9]{2,4})?"  # 20-May, 20. Mai
    r"|[^\W\d]{3,9}\.?[-/ ][0-9]{2,4}"  # May-20
    r"|(?:[0-9]+[-/])?0[0-9][-/.0-9]*(?<=[-/.][0-9]{2})"  # 05/20, 20-05
    r"|[3-5][0-9]{4}(?:[.,]0+)?"  # a date as a spreadsheet's serial day number
    r"|[0-9]{1,2}\u6708[0-9]{1,2}\u65e5"
)
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_FOOTNOTE = re.compile(r"(?<=[0-9)])(?: ?\*{1,3}| ?\[[0-9a-z]{1,2}\]| [a-z]\))$")
_LIST = re.compile(rf"(?:{_NUMBER})(?:(?:, | or )(?:{_NUMBER})){{1,8}}")
# A latency cell of uops.info: the least and greatest latency, which may be upper bounds.
_UOPS_LATENCY = re.compile(
    r"(?=[\[\u2264])\[?(?:(\u2264?)([0-9]{1,9}); ?)?(\u2264?)([0-9]{1,9})\]?"
)
_UOPS_THROUGHPUT = re.compile(r"([0-9]{1,9}\.[0-9]{2}) / ([0-9]{1,9}\.[0-9]{2})")
_UNIT_COUNT = re.compile(r"^[0-9]+ ?[*x\u00d7]?(?=[A-Za-z])")
_MOST_CYCLES = 1e9

_MOST_CHARACTERS = 2000
_MOST_CHOICES = 64
_MNEMONIC_FOOTNOTE = re.compile(r" [a-z]\)$|\*+(?=[, ]|$)")
# A list of mnemonics, as in "add, adc, sub". In assembly, no comma follows the first word.
_MNEMONIC_LIST = re.compile(r"[\w.]+(?:, ?[\w.]+)+")
_CAPITALS = re.compile(r"(?:[A-Z0-9_.,/ ]|cc|cond|\([A-Z0-9,/| ]+\)|\{[A-Z0-9,/| ]+\})+")
_WORD = re.compile(r"(?:[^ ,({]|\([^)]*\)|\{[^}]*\})+")
_OPTIONAL = re.compile(r"[({]([^)}]*)[)}]")
_PREFIX = re.compile(r"(?:LOCK|REP(?:N?[EZ])?) ")
_OPERAND = re.compile(
    r"(?:[A-Z]|[XYZ]?MM|ST|SP)[0-9]+(?:[BWDL]|[./].*)?|[0-9({].*|[A-Z]"
    r"|[ER]?(?:[ABCD]X|[SD]I|[SB]P)|[ABCD][LH]|[XW]ZR|LR|PC|[XYZ]?MM|IMM[0-9]*|REG|MEM|R/M[0-9]*"
)
# Size suffixes written as a separate word, as in "VPBROADCAST B/W".
_SIZES = re.compile(r"[A-Z](?:/[A-Z])+")
_UOPS_FORM = re.compile(r"([A-Z][A-Z0-9_]*) \(([A-Z0-9][\w(), ]*)\)")
# The suffixes of uops.info's names that only distinguish encodings.
_UOPS_ENCODING = re.compile(
    r"_(?:[0-9A-F]{2}|(?:0F)?[0-9A-F]{2}r[0-7]|E?VEX|Z|(?:NO)?REX|NEAR|XMM)(?=_|$)"
)


class CellError(Exception):
    """An unreadable cell. The message omits its subject, as in "divides by zero"."""


class AmbiguousCellError(CellError):
    """The cell looks like a figure, but could mean two things."""


class _Number(NamedTuple):
    """A number as printed. ``slack`` is its largest possible rounding error."""

    value: float
    slack: float = 0


def check_count(instructions: Iterator[re.Match[str]], path: str) -> None:
    """Raise an InputError if there are too many instructions, before the slow work of parsing.

    ``instructions`` has one regex match for each instruction in the text.
    """
    if found := next(islice(instructions, ENTRIES.most, None), None):
        raise ENTRIES.passed(Place(path, found.string.count("\n", 0, found.start()) + 1))


def passed_over(count: int, noun: str, why: str) -> list[str]:
    """A list with one note, that ``count`` parts of a table were skipped; empty if none were."""
    return [f"passed over {counted(count, noun)} {why}"] if count else []


def cycles_in(text: str, place: Place) -> float:
    """Parse a number of cycles in a measuring tool's output."""
    try:
        cycles = float(text)
    except ValueError:
        cycles = math.nan
    if not abs(cycles) < _MOST_CYCLES:
        raise InputError.at(place, f"the value '{text[:40]}' is no number of cycles")
    return cycles


def between(field: Field, low: float, high: float) -> Expected:
    """A measured figure: the range from ``low`` to ``high``, or one number if they are equal."""
    return _expected(field, [_Number(low), _Number(high)])


def unit_names(cell: str) -> tuple[str, ...]:
    """The pipelines or ports in ``L01, V01``, ``2p0156 p23`` or ``1*p1+1*p23``."""
    if _NO_FIGURE.fullmatch(_normalised(cell)) or cell.lower().startswith(("none", "not ")):
        return ()
    cell = cell.replace(" or ", "/")
    names = (_UNIT_COUNT.sub("", word) for word in re.findall(r"[^\s,;+]+", cell))
    return tuple(dict.fromkeys(names))


@lru_cache(maxsize=1024)
def figure(cell: str, column: Column, separator: str | None = None) -> Expected | None:
    """The figure in a cell, or None for a blank or a dash.

    ``separator`` is the field separator if the cell is from a spreadsheet. With ``;``, a comma is
    always a decimal point.
    """
    text = _normalised(cell)
    decimal_commas = separator == ";"
    if _NO_FIGURE.fullmatch(text):
        return None
    if separator and _DATE.fullmatch(text):
        raise AmbiguousCellError(
            "looks like the date that a spreadsheet makes of 5-20 or 1/2; format the column as"
            " text and type the figure again"
        )
    if expected := _of_uops_info(text, column):
        return expected
    if column == "latency" and "/" in text and _FIGURE.fullmatch(text):
        raise AmbiguousCellError(
            "may be a fraction or two figures; give each form a row, or write a range"
        )
    if _LIST.fullmatch(text) and not (column == "latency" and "/" in text):
        listed = [_number(part, decimal_commas) for part in re.split(", | or ", text)]
        return _in_cycles(column, listed, text)._replace(listed=True)
    found = _FIGURE.fullmatch(text)
    if found is None:
        raise CellError("is no figure; write 3, 0.5, 1/2, 5-20, 4(2), or - for none")
    ends = [_number(part, decimal_commas) for part in found.group("first", "last") if part]
    if column == "latency" and ends[0].value > ends[-1].value:
        raise AmbiguousCellError("runs backwards, as a date may; write the lower figure first")
    if found["accumulate"] and column != "latency":
        raise CellError("has a second figure, which only a latency can have")
    accumulate = _number(found["accumulate"], decimal_commas).value if found["accumulate"] else None
    return _in_cycles(column, ends, text)._replace(accumulate=accumulate)


def _of_uops_info(text: str, column: Column) -> Expected | None:
    """The figure in a cell in uops.info's notation, or None for any other cell.

    The figure is the latency of the slowest operand, or the measured throughput.
    """
    if column == "latency" and (found := _UOPS_LATENCY.fullmatch(text)):
        first_bounded, first, bounded, last = found.groups()
        least = 0 if first_bounded else int(first or 0)
        return between(column, least if bounded else int(last), int(last))._replace(remark=text)
    if column == "throughput" and (found := _UOPS_THROUGHPUT.fullmatch(text)):
        # The larger figure was measured. The smaller is computed from the port usage.
        return _expected(column, [max(_number(part, False) for part in found.groups())])
    return None


def _normalised(cell: str) -> str:
    """A cell's text in lower case, with plain digits and dashes, and without its footnote."""
    text = " ".join(cell.split()).lower().translate(_DASHES)
    if kept := _KEPT_AS_TEXT.fullmatch(text):
        text = kept[1] or kept[2] or ""
    text = _SPECIAL_DIGITS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if _EXPONENT.fullmatch(text):
        return f"{Decimal(text):f}"
    return _FOOTNOTE.sub("", text).replace("\u2044", "/")


def _number(text: str, decimal_commas: bool) -> _Number:
    if _THOUSANDS.fullmatch(text) and not decimal_commas:
        whole, fraction = text.replace(",", ""), text.replace(",", ".")
        raise AmbiguousCellError(f"may be {whole} or {fraction}; write one of these")
    top, _, bottom = text.replace(",", ".").partition("/")
    if bottom and not int(bottom):
        raise CellError("divides by zero")
    value = float(top) / int(bottom or 1)
    # A number with two or more decimals may be truncated (0.16 for 1/6). Others count as exact.
    decimals = len(top.partition(".")[2].rstrip("0"))
    return _Number(value, 0.99 * 10**-decimals if decimals > 1 else 0)


def _expected(field: Field, ends: list[_Number]) -> Expected:
    first, last = min(ends), max(ends)
    values = tuple(sorted({end.value for end in ends}))
    return Expected(field, values, first.value - first.slack, last.value + last.slack)


def _in_cycles(column: Column, ends: list[_Number], text: str) -> Expected:
    """A figure converted to cycles. A figure in instructions per cycle is inverted."""
    if column != "per_cycle":
        return _expected(column, ends)
    _, values, low, high, *_ = _expected("throughput", ends)
    if low <= 0:
        raise CellError("has no reciprocal; write - for none")
    cycles = tuple(1 / value for value in reversed(values))
    return Expected("throughput", cycles, 1 / high, 1 / low, remark=f"{text} per cycle")


def uops_form(string: str) -> tuple[str, str | None]:
    """The mnemonic and the kinds of operand in uops.info's ``ADD_01 (R64, R64)``."""
    name, _, kinds = string.partition(" (")
    mnemonic = _UOPS_ENCODING.sub("", name)
    if mnemonic.endswith("_LOCK"):
        mnemonic = f"LOCK {mnemonic.removesuffix('_LOCK')}"
    return mnemonic, kinds.removesuffix(")").lower() or None


def instructions_in(cell: str, only_mnemonics: bool) -> list[tuple[str, str | None]]:
    """The instructions in a cell, as (text, operand kinds or None), with abbreviations expanded.

    ``only_mnemonics`` means that the cell has no operands, so a ``*`` in it marks a footnote.
    """
    if len(cell) > _MOST_CHARACTERS:
        raise CellError(f"is longer than the limit of {_MOST_CHARACTERS:,} characters")
    if only_mnemonics:
        cell = _MNEMONIC_FOOTNOTE.sub("", cell) or cell
    cell = cell.replace(" (2)", "(2)").replace("CVT(T) ", "CVT(T)")
    if _UOPS_FORM.fullmatch(cell):
        return [uops_form(cell)]
    if _MNEMONIC_LIST.fullmatch(cell):
        return [(name, None) for name in re.split(", ?", cell)]
    if not _CAPITALS.fullmatch(cell) or _PREFIX.match(cell):
        return [(cell, None)]
    words = _WORD.findall(cell.replace("SS/D PS/D", "SS/SD/PS/PD"))
    has_operands = not only_mnemonics and any(map(_OPERAND.fullmatch, words[1:2]))
    if not words or has_operands:
        return [(cell, None)]
    names: list[list[str]] = []
    for word in words:
        if names and _SIZES.fullmatch(word):
            names[-1] = _joined([names[-1], word.split("/")])
        else:
            names.append(_expanded(word))
    return [(name, None) for name in dict.fromkeys(name for each in names for name in each) if name]


def _expanded(word: str) -> list[str]:
    """The mnemonics that an abbreviation means: MOVAPS and MOVAPD for MOVAPS/D."""
    names = []
    for each in _with_options(word):
        first, *others = each.split("/")
        if all(0 < len(other) <= 2 <= len(first) - len(other) for other in others):
            names += [first, *(first[: -len(other)] + other for other in others)]
        elif each == word and all(len(other) == len(first) > 1 for other in others):
            names += [first, *others]
        else:
            raise CellError("leaves open which mnemonics it means; write each in full")
    return names


def _with_options(word: str) -> list[str]:
    """The mnemonics in a word with optional parts: ADC and ADCS for ADC{S}."""
    parts = []
    for at, part in enumerate(_OPTIONAL.split(word)):
        if at % 2 == 0:
            parts.append([part])
        elif "," in part:
            parts.append([each.strip() for each in part.split(",")])
        else:
            parts.append(["", *re.split("[/|]", part)])
    return _joined(parts)


def _joined(parts: list[list[str]]) -> list[str]:
    """Every concatenation of one choice from each part."""
    names = [""]
    for choices in parts:
        names = [name + choice for name, choice in product(names, choices)]
        if len(names) > _MOST_CHOICES:
            raise CellError(f"has a word for more mnemonics than the limit of {_MOST_CHOICES}")
    return names
