"""The machine modes and RTL codes that a port may use. Any other name is a missing iterator."""

import re
from pathlib import Path
from typing import NamedTuple

from mddb.ingest.gcc.read.formats import CODES, FREE_FORM_CODES
from mddb.ingest.gcc.read.layout import text_of

_SCALAR = r"[BQHSDTOXEC]I|[BQHSDXTKIR]F|U?[QHSDT]Q|U?[HSDT]A|[SDT]D|[BQHSDXTKI]C|[OX]O"
_USUAL_MODE = re.compile(
    rf"VOID|BLK|CC\w*|(?:V\d+|V(?:N|\d+)(?:x\d+)+|RVVMF?\d+(?:x\d+)?|P\d+|C)?P?(?:{_SCALAR})"
)
_DEFINED_CODE = re.compile(r'^DEF_RTL_EXPR\s*\(\s*\w+\s*,\s*"(\w+)"', re.MULTILINE)
_READER_CODES = frozenset({"nil", "const_double_zero"})
_KNOWN_CODES = frozenset(CODES) | FREE_FORM_CODES


class Vocabulary(NamedTuple):
    """``exact_codes`` says that the codes are the tree's own, so that there can be no others.

    ``mode_words`` are the words of the port's ``-modes.def``; if that file pastes tokens
    (``builds_modes``), it also defines modes that it does not spell out.
    """

    codes: frozenset[str] = _KNOWN_CODES
    exact_codes: bool = False
    mode_words: frozenset[str] = frozenset()
    builds_modes: bool = False

    def has_mode(self, name: str) -> bool:
        element = re.sub(r"^V\d+", "", name)
        return bool(_USUAL_MODE.fullmatch(name) or self.mode_words & {name, element})

    def rules_out(self, code: str) -> bool:
        """Whether GCC is sure to refuse a code that is not in ``codes``. It may just be new."""
        return self.exact_codes or code in _KNOWN_CODES


def vocabulary_of(main: Path, tree: Path | None) -> Vocabulary:
    modes = "\n".join(map(text_of, sorted(main.parent.glob("*modes.def"))))
    defined = _DEFINED_CODE.findall(text_of(tree / "gcc/rtl.def")) if tree else []
    codes = _READER_CODES.union(defined) if defined else _KNOWN_CODES
    if not defined and main.with_suffix(".cc").exists():
        codes -= {"cc0"}  # GCC 12 both dropped cc0 and renamed its sources to .cc.
    return Vocabulary(codes, bool(defined), frozenset(re.findall(r"\w+", modes)), "##" in modes)
