"""Resolves the unquoted words of a form (`Directive`) as constants, iterators, modes or codes."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from mddb.description.place import Place
from mddb.description.rtx import BareWord, Rtx
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics, suggestion
from mddb.ingest.gcc.directive import CODES, FREE_FORM_CODES, Directive, complete, is_integer
from mddb.ingest.gcc.expand.iterators import REFERENCE, Constants, Iterators, MdIterator
from mddb.ingest.gcc.read.layout import text_of

_SCALAR = r"[BQHSDTOXEC]I|[BQHSDXTKIR]F|U?[QHSDT]Q|U?[HSDT]A|[SDT]D|[BQHSDXTKI]C|[OX]O"
_USUAL_MODE = re.compile(
    rf"VOID|BLK|CC\w*|(?:V\d+|V(?:N|\d+)(?:x\d+)+|RVVMF?\d+(?:x\d+)?|P\d+|C)?P?(?:{_SCALAR})"
)
_DEFINED_CODE = re.compile(r'^DEF_RTL_EXPR\s*\(\s*\w+\s*,\s*"(\w+)"', re.MULTILINE)
_READER_CODES = frozenset({"nil", "const_double_zero"})
_KNOWN_CODES = frozenset(CODES) | FREE_FORM_CODES


class Vocabulary(NamedTuple):
    """The RTL codes and machine modes that a description may use.

    ``exact_codes``: whether ``codes`` was read from the tree's rtl.def, and so is complete.
    ``mode_words``: every word in the port's ``-modes.def``.
    ``builds_modes``: whether that file uses ``##``, and so may define modes not in ``mode_words``.
    """

    codes: frozenset[str] = _KNOWN_CODES
    exact_codes: bool = False
    mode_words: frozenset[str] = frozenset()
    builds_modes: bool = False

    def has_mode(self, name: str) -> bool:
        element = re.sub(r"^V\d+", "", name)
        return bool(_USUAL_MODE.fullmatch(name) or self.mode_words & {name, element})

    def rules_out(self, code: str) -> bool:
        """Whether a code missing from ``codes`` is certainly invalid, rather than new to GCC."""
        return self.exact_codes or code in _KNOWN_CODES


def vocabulary_of(main: Path, tree: Path | None) -> Vocabulary:
    modes = "\n".join(map(text_of, sorted(main.parent.glob("*modes.def"))))
    defined = _DEFINED_CODE.findall(text_of(tree / "gcc/rtl.def")) if tree else []
    codes = _READER_CODES.union(defined) if defined else _KNOWN_CODES
    if not defined and main.with_suffix(".cc").exists():
        codes -= {"cc0"}  # GCC 12 both dropped cc0 and renamed its sources to .cc.
    return Vocabulary(codes, bool(defined), frozenset(re.findall(r"\w+", modes)), "##" in modes)


# Constants in these RTL codes are not replaced by numbers, since the names are more familiar.
KEEPS_NAMES = frozenset({"unspec", "unspec_volatile", "reg"})


class ResolvedForm(NamedTuple):
    """A form whose constants are resolved, with the iterators that it uses.

    ``varying``: the nodes that expansion may change.
    ``attribute_uses``: (line, name) for each ``<attribute>`` used as a mode, code or number.
    ``expandable``: false if the form uses an undeclared iterator.
    """

    rtx: Rtx
    iterators: list[MdIterator]
    varying: set[Rtx]
    attribute_uses: list[tuple[int, str]]
    expandable: bool


class NameResolver:
    """Replaces the constants in a form, checks its other words, and finds its iterators."""

    def __init__(
        self,
        constants: Constants,
        iterators: Iterators,
        vocabulary: Vocabulary,
        diagnostics: Diagnostics,
    ) -> None:
        self._constants = constants
        self._modes = iterators.by_group["mode"]
        self._codes = iterators.by_group["code"]
        self._ints = iterators.by_group["int"]
        self._substs = iterators.subst_of_attribute
        self._vocabulary = vocabulary
        self._diagnostics = diagnostics
        self._plain_modes: set[str | None] = {None}
        self._plain_codes = set(vocabulary.codes)

    def resolve(self, form: Directive) -> ResolvedForm:
        self._form = form
        self._used: set[MdIterator] = set()
        self._varying: set[Rtx] = set()
        self._attribute_uses: list[tuple[int, str]] = []
        self._expandable = True
        self._has_iterator = False
        self._plain_codes.add(form.rtx.code)
        rtx = self._node(form.rtx)
        used = sorted(self._used, key=lambda iterator: iterator.rank)
        return ResolvedForm(rtx, used, self._varying, self._attribute_uses, self._expandable)

    def _node(self, node: Rtx) -> Rtx:
        code, mode, varies = node.code, node.mode, False
        written = list(node.args)
        if (
            code not in self._plain_codes
            or code in self._codes
            or self._is_iterator_named_cond(node)
        ):
            code, varies = self._code(node), True
        elif code in CODES:
            complete(code, written, self._form.path, node.line)
        if mode is not None and (mode not in self._plain_modes or mode in self._modes):
            mode, varies = self._mode(mode, node.line), True
        args: list[Any] = []
        for arg in written:
            kind = type(arg)
            if kind is Rtx:
                arg = self._node(arg)
                varies = varies or arg in self._varying
            elif kind is tuple:
                arg = tuple(map(self._node, arg))
                varies = varies or not self._varying.isdisjoint(arg)
            elif kind is str and "<" in arg:
                self._note_substs(arg)
                varies = True
            elif kind is BareWord and not (arg.isdigit() and len(arg) < 20):
                arg, varies = self._word(arg, node), True
            args.append(arg)
        if (resolved := tuple(args)) != node.args or code != node.code or mode != node.mode:
            node = Rtx(code, mode, resolved, node.line)
        if varies:
            self._varying.add(node)
        return node

    def _is_iterator_named_cond(self, node: Rtx) -> bool:
        """Whether a node in a partial source uses a code iterator that is named ``cond``."""
        return (
            node.code == "cond" and self._diagnostics.partial and tuple not in map(type, node.args)
        )

    def _note_substs(self, text: str) -> None:
        """Record the subst iterators whose attributes a string uses."""
        if self._substs:
            names = (reference[1:-1] for reference in REFERENCE.findall(text))
            self._used.update(self._substs[name] for name in names if name in self._substs)

    def _varies(self, name: str, iterators: dict[str, MdIterator], line: int) -> bool:
        """Whether a word is an iterator or an iterator's attribute. Records its use if so."""
        if name in iterators:
            self._used.add(iterators[name])
        elif name.startswith("<") and name.endswith(">"):
            self._attribute_uses.append((line, name))
        else:
            return False
        return True

    def _mode(self, mode: str, line: int) -> str:
        mode = str(self._constants.resolve(mode))
        if self._varies(mode, self._modes, line):
            return mode
        place = Place(self._form.path, line)
        if self._vocabulary.has_mode(mode):
            self._plain_modes.add(mode)
        elif self._vocabulary.builds_modes and not self._diagnostics.partial:
            self._diagnostics.warn(place, f"`{mode}` is not an iterator; taking it for a mode")
            self._plain_modes.add(mode)
        else:
            self._diagnostics.undeclared(place, "mode or iterator", mode, self._modes)
            self._expandable = False
        return mode

    def _code(self, node: Rtx) -> str:
        code: str = node.code
        if self._varies(code, self._codes, node.line):
            return code
        place = Place(self._form.path, node.line)
        if self._diagnostics.partial:
            self._diagnostics.undeclared(place, "code iterator", code)
            self._expandable = False
        elif self._vocabulary.rules_out(code) or self._lacks_iterator():
            near = suggestion(code, [*self._codes, *sorted(self._vocabulary.codes)])
            raise InputError.at(
                place, f"`{code}` is not an iterator or an RTL code of this GCC{near}"
            )
        else:
            self._diagnostics.warn(place, f"`{code}` is not an iterator; taking it for an RTL code")
            self._plain_codes.add(code)
        return code

    def _lacks_iterator(self) -> bool:
        """Whether the form's name has an ``<attribute>`` but the form uses no known iterator."""
        name = self._form.rtx.args[0]
        if self._has_iterator or not isinstance(name, str) or not REFERENCE.search(name):
            return False
        words = (
            word for node in self._form.rtx.parts() for word in (node.code, node.mode, *node.args)
        )
        tables = (self._modes, self._codes, self._ints)
        self._has_iterator = any(
            isinstance(word, str) and word in table for word in words for table in tables
        )
        return not self._has_iterator

    def _word(self, word: BareWord, node: Rtx) -> BareWord:
        value = word if word in self._ints else self._constants.resolve(word)
        if self._varies(value, self._ints, node.line):
            return BareWord(value)
        if not is_integer(value) and node.code not in FREE_FORM_CODES:
            place = Place(self._form.path, node.line)
            if value[0].isdigit():
                raise InputError.at(
                    place, f"`{value[:40]}` is not a decimal number that GCC can read"
                )
            known = (name for table in (self._constants.values, self._ints) for name in table)
            self._diagnostics.undeclared(place, "constant or iterator", value, known)
        return word if node.code in KEEPS_NAMES else BareWord(value)
