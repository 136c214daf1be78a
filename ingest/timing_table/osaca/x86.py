"""Generates candidate x86 assembly, in AT&T syntax, for an OSACA form."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from mddb.description.timing_table import Spellings
from mddb.ingest.timing_table.osaca.forms import ANY, LABEL, OsacaForm, OsacaOperand, spellings

# Maps a size suffix to one example register for each operand position.
# %rcx is first, since a shift count needs %cl.
_GPRS = {
    "q": ("rcx", "rdx", "rbx", "rsi"),
    "l": ("ecx", "edx", "ebx", "esi"),
    "w": ("cx", "dx", "bx", "si"),
    "b": ("cl", "dl", "bl", "sil"),
}
_VECTORS = ("xmm", "ymm", "zmm")
_NO_RESULT = re.compile(r"j\w+|(?:call|ret|push|nop)[lq]?|prefetch\w*|vzero\w+")
_ONLY_ADDRESSES = re.compile(r"lea[wlq]?")
# Maps Intel's mnemonics, which do not give the size of a memory source, to AT&T's.
_EXTENSIONS = {"movsx": "movsb", "movzx": "movzb", "movsxd": "movsl"}
_MASK = " {%k1}"


def has_result(form: OsacaForm) -> bool:
    stores = len(form.operands) > 1 and _is_address(form, form.operands[-1])
    return not (stores or _NO_RESULT.fullmatch(form.mnemonic))


def loaded_operand(form: OsacaForm) -> int | None:
    """The index of the operand that is loaded; None if the form has no load or no result."""
    if not has_result(form) or _ONLY_ADDRESSES.fullmatch(form.mnemonic):
        return None
    return next((at for at, each in enumerate(form.operands) if _is_address(form, each)), None)


def spellings_of(form: OsacaForm) -> Spellings:
    """Sets of assembly lines for a form, the likeliest set first.

    The sets are: 64-bit and 32-bit registers; mixed sizes, as in sign extension; and all sizes down
    to 8 bits.
    """
    form = form._replace(mnemonic=_EXTENSIONS.get(form.mnemonic, form.mnemonic))
    return spellings(
        _lines(form, ["qq", "ll"], [""]),
        _lines(form, ["qq", "ll", "lq", "bl", "wl"], ["", "q", "l"]),
        _lines(_with_mask(form), ["qq", "ll", "ww", "bb"], ["", "w", "b", "x", "y"]),
    )


def _is_address(form: OsacaForm, operand: OsacaOperand) -> bool:
    return operand.kind == "memory" or (operand.kind == "identifier" and len(form.operands) > 1)


def _with_mask(form: OsacaForm) -> OsacaForm:
    """The form, with a gpr just before the destination changed into a write mask.

    In forms that OSACA copied from uops.info, such a gpr means a mask register.
    """
    if len(form.operands) < 3 or form.operands[-2].name != "gpr":
        return form
    *sources, _, last = form.operands
    return form._replace(operands=(*sources, last._replace(masked=True)))


def _lines(form: OsacaForm, sizes: Sequence[str], suffixes: Sequence[str]) -> Iterator[str]:
    """The form's lines for each size and suffix.

    Each of ``sizes`` is two letters: the size of the first operand, and of the others.
    """
    mask = _MASK if any(operand.masked for operand in form.operands) else ""
    for size, suffix in product(sizes, suffixes):
        options = (
            _options(form, operand, at, size[1] if at else size[0])
            for at, operand in enumerate(form.operands)
        )
        yield from (form.line(operands, suffix) + mask for operands in product(*options))


def _options(form: OsacaForm, operand: OsacaOperand, at: int, size: str) -> list[str]:
    if operand.kind == "immediate":
        # Sizes q and l use 3, since a shift by 1 has its own encoding. The sizes that are tried
        # later use 1, since 3 may be out of range for a lane index.
        usual = "$3" if size in "ql" else "$1"
        return ["$0x123456789" if form.mnemonic.startswith("movabs") else usual]
    if operand.kind == "identifier":
        return [f"{LABEL}(%rip)" if _is_address(form, operand) else LABEL]
    if operand.kind == "memory":
        return _addresses(form, operand)
    name, gpr = operand.name.rstrip("0123456789"), f"%{_GPRS[size][at % 4]}"
    if name == ANY:
        return [gpr, f"%xmm{at}"]
    if name in (*_VECTORS, "mm", "k"):
        return [f"%{name}{at + 2 if name == 'k' else at}"]
    return [gpr if name == "gpr" else f"%{operand.name}"]


def _addresses(form: OsacaForm, operand: OsacaOperand) -> list[str]:
    if "gather" in form.mnemonic or "scatter" in form.mnemonic:
        return [f"(%rdi,%{vector}9,4)" for vector in _VECTORS]
    offset = "8" if operand.offset else ""
    return [f"{offset}(%rdi,%r8)" if operand.index_register == "gpr" else f"{offset}(%rdi)"]
