"""Generates candidate AArch64 assembly for an OSACA form. The decoder rejects invalid lines."""

import re
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

from mddb.description.timing_table import Spellings
from mddb.ingest.timing_table.osaca.forms import ANY, LABEL, OsacaForm, OsacaOperand, spellings

_LANES = {"b": 16, "h": 8, "s": 4, "d": 2}
_NO_RESULT = re.compile(
    r"st[1-4ulnpr].*|bl?r?|b\.\w+|b(?!f[cim]|i[cft]|sl)\w\w|[ct]bn?z|ret|nop|prf.*"
)
_TAKES_A_LIST = re.compile(r"(?:ld|st)[1-4].*")
_TABLE_LOOKUPS = ("tbl", "tbx")


class _Style(NamedTuple):
    """The values to use for wildcards: a scalar register's prefix, and a vector's element size."""

    scalar: str
    element: str


_STYLES = [_Style(*pair) for pair in ("xs", "wd", "db", "sh")]


def has_result(form: OsacaForm) -> bool:
    return not _NO_RESULT.fullmatch(form.mnemonic)


def spellings_of(form: OsacaForm) -> Spellings:
    """Sets of assembly lines for a form, the likeliest set first.

    The sets are: the simplest line in each `_Style`; all lines in each style; and lines whose first
    operand has a different style from the rest, as in conversions.
    """
    alike = [(style, style) for style in _STYLES]
    mixed = [(first, rest) for first, rest in product(_STYLES, repeat=2) if first != rest]
    return spellings(
        (next(_lines(form, *styles)) for styles in alike),
        _interleaved([_lines(form, *styles) for styles in alike]),
        _interleaved([_lines(form, *styles) for styles in mixed]),
    )


def _interleaved(choices: list[Iterator[str]]) -> Iterator[str]:
    """The distinct lines, taken from each style in turn, so that truncation favours no style."""
    seen = set()
    for line in chain.from_iterable(zip(*choices, strict=False)):
        if line not in seen:
            seen.add(line)
            yield line


def _lines(form: OsacaForm, first: _Style, rest: _Style) -> Iterator[str]:
    """The lines of a form, with one style for the first operand and another for the rest.

    An SVE form also gets lines in which the destination register is repeated as a source.
    """
    kinds = [(each.kind, each.name) for each in form.operands]
    tied = next((at for at, kind in enumerate(kinds) if at and kind == kinds[0]), None)
    numberings = [list(range(len(kinds)))]
    if any(name == "z" for _, name in kinds):
        numberings.append([0 if at == tied else at for at in range(len(kinds))])
    choices = [
        product(
            *(
                _options(operand, number, rest if at else first)
                for at, (operand, number) in enumerate(zip(form.operands, numbers, strict=True))
            )
        )
        for numbers in numberings
    ]
    for ways in zip(*choices, strict=True):
        yield from (form.line(_with_lists(form, list(operands))) for operands in ways)


def _with_lists(form: OsacaForm, operands: list[str]) -> list[str]:
    """The operands, with the vectors of `ld2` or `tbl` gathered into a list in braces."""
    vectors = [at for at, each in enumerate(form.operands) if each.name in ("v", "z")]
    if form.mnemonic in _TABLE_LOOKUPS:
        vectors = vectors[1:-1]
    elif not _TAKES_A_LIST.fullmatch(form.mnemonic):
        return operands
    if vectors:
        listed = slice(vectors[0], vectors[-1] + 1)
        registers = ", ".join(operands[listed])
        # If a form of ld3, ld4, st3 or st4 has two vectors, they are a range, such as `v0 - v3`.
        if len(vectors) == 2 and form.mnemonic[2] in "34":
            first = operands[vectors[0]]
            registers = f"{first} - {first.replace('0', str(int(form.mnemonic[2]) - 1), 1)}"
        operands[listed] = ["{" + registers + "}"]
    return operands


def _options(operand: OsacaOperand, number: int, style: _Style) -> list[str]:
    match operand.kind:
        case "register":
            return _registers(operand, number, style)
        case "memory":
            return _addresses(operand)
        case "identifier" if operand.indexed is not None:  # the identifier may be an address
            return [*([] if operand.indexed else [LABEL]), *_addresses(operand)]
        case "identifier":
            return [LABEL, "all"]
        case "immediate" if operand.name in ("float", "double"):
            return ["#1.0", "#0.0"]
        case "immediate":
            return ["#4", "#0", "#90", "#1.0", "#0.0", "#8"]
    return [{"condition": "eq", "prfop": "pldl1keep"}.get(operand.kind, operand.kind)]


def _registers(operand: OsacaOperand, number: int, style: _Style) -> list[str]:
    prefix = operand.name
    element = operand.shape if operand.shape in _LANES else style.element
    if prefix == ANY:
        # A wildcard with a shape could be any vector register. Only v is tried, because OSACA has
        # separate forms for most of the others.
        prefix = "v" if operand.shape and style.scalar in "xw" else style.scalar
    name = f"{prefix}{number}"
    if prefix == "p" and operand.shape:
        return [f"{name}.{element}"]
    if prefix == "p":
        modes = [operand.predication] if operand.predication else ["m", "z"]
        return [*(f"{name}/{mode}" for mode in modes), name, f"{name}.b"]
    if prefix == "z":
        return [f"{name}.{element}", f"{name}.{element}[1]"]
    if prefix == "v":
        lanes = [operand.lanes] if operand.lanes else [_LANES[element], _LANES[element] // 2]
        return [*(f"{name}.{count}{element}" for count in lanes), f"{name}.{element}[1]"]
    return [name]


def _addresses(operand: OsacaOperand) -> list[str]:
    if operand.indexed:
        return ["[x9, #16]!"] if operand.indexed == "pre" else ["[x9], #16", "[x9], x10"]
    if operand.index_register == "z":
        return ["[x9, z9.d]", "[x9, z9.s, uxtw]"]
    if operand.index_register in ("x", "w"):
        return ["[x9, x10]", *(f"[x9, x10, lsl #{shift}]" for shift in (1, 2, 3))]
    if operand.index_register == ANY and operand.offset != "imd":
        return ["[x9]", "[x9, x10]"]
    return ["[x9, #16]", "[x9]"] if operand.offset == "imd" else ["[x9]"]
