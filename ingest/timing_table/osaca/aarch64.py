"""The lines of AArch64 assembly that a form can stand for. The decoder tells which are real."""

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
    """What wildcards stand for: the prefix of a scalar register, and the element of a vector."""

    scalar: str
    element: str


_STYLES = [_Style(*pair) for pair in ("xs", "wd", "db", "sh")]


def has_result(form: OsacaForm) -> bool:
    return not _NO_RESULT.fullmatch(form.mnemonic)


def spelled(form: OsacaForm) -> Spellings:
    """The lines that a form can stand for: plain ones, other spellings, then conversions."""
    alike = [(style, style) for style in _STYLES]
    mixed = [(first, rest) for first, rest in product(_STYLES, repeat=2) if first != rest]
    return spellings(
        (next(_lines(form, *styles)) for styles in alike),
        _in_turn([_lines(form, *styles) for styles in alike]),
        _in_turn([_lines(form, *styles) for styles in mixed]),
    )


def _in_turn(choices: list[Iterator[str]]) -> Iterator[str]:
    """The distinct lines, taken from each style in turn so that all share the limit."""
    seen = set()
    for line in chain.from_iterable(zip(*choices, strict=False)):
        if line not in seen:
            seen.add(line)
            yield line


def _lines(form: OsacaForm, first: _Style, rest: _Style) -> Iterator[str]:
    """The lines of a form in one style. A destination that is also a source appears twice."""
    kinds = [(each.kind, each.name) for each in form.operands]
    tied = next((at for at, kind in enumerate(kinds) if at and kind == kinds[0]), None)
    numberings = [range(len(kinds)), [0 if at == tied else at for at in range(len(kinds))]]
    choices = [
        product(
            *(
                _options(operand, number, rest if at else first)
                for at, (operand, number) in enumerate(zip(form.operands, numbers, strict=True))
            )
        )
        for numbers in numberings[: 1 + any(name == "z" for _, name in kinds)]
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
        if len(vectors) == 2 and form.mnemonic[2] in "34":  # the two ends of a range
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
        case "identifier" if operand.indexed is not None:  # it stands for an address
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
        # A wildcard with a shape could be any vector, but OSACA lists most of those separately.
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
