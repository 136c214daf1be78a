"""A cache of decoded lines, shared by lines that differ only in their registers and integers.

Decoding runs a port's predicates, which is slow. So decoding records what it tests about a line's
registers and integers. A line's *spelling* is its text with placeholders for those. Lines with the
same spelling and the same test results have the same *shape*, and decode to the same insns. Only
the first line of a shape is decoded. The RTL of the other lines is built lazily, if the port's C
needs it.

A shape's *skeleton* is its RTL with the registers, integers and symbols made unknown. If a test can
be decided on the skeleton, it has the same result for every line of the shape.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, cast

from mddb.catalog.matches import Match
from mddb.decode import Access, Decoded
from mddb.decode.gcc.operands import Tested
from mddb.decode.gcc.search import LineText, TemplateSearch
from mddb.description.port_code import SHARED_REGISTERS
from mddb.description.rtx import OneOf, Rtx, const_int, map_children
from mddb.port_c.rtl_library import SOME_OPERATOR
from mddb.port_c.rtlanal import effects
from mddb.recog.insns import DecodedInsn

_WORD = re.compile(r"(?<![\w.$@])([.$]l\d+\b|\$?\w+)")
_LABEL = re.compile(r"[.$]l\d+")
_SYMBOL = re.compile(r"([a-z_]\w*)[\w.]*(?:@plt)?")
_INTEGER = re.compile(r"[1-9]\d{0,17}")
_DIGITS = re.compile(r"\d+")
# Integers that stay in a line's spelling instead of becoming placeholders. C can compare an operand
# with const0_rtx and the like without calling INTVAL, and decoding cannot record that.
_SHARED_INTEGERS = range(-1, 3)
# An offset that keeps the skeleton registers of a pair's second line distinct from the first's.
_SECOND_LINE = 1000
# Integers of these bit lengths also stay in the spelling, since they are negative in some mode.
_MODE_BITS = (8, 16, 32)

# A cache key, and the candidates of one line or of a pair. Equal keys give equal timings.
Version = tuple[Hashable, tuple[Sequence[Match], ...]]


class _OperandWord(NamedTuple):
    """A word among a line's operands.

    kind      the value that replaces the word in the line's spelling
    register  the register's number, if the word is an interchangeable register
    integer   the value, if the word is an integer that may vary within a shape
    """

    kind: Hashable
    register: int | None = None
    integer: int | None = None


class _Values(NamedTuple):
    """The register names, register numbers and integers of a line, each listed once."""

    names: list[str]
    registers: list[int]
    integers: list[int]


@dataclass
class _ShapeFamily:
    """The shapes of the lines that have one spelling.

    masks   the register classes that decoding has tested, as bit masks
    pinned  the positions of the integers whose values decoding has tested
    shapes  the shapes, keyed by the results of those tests
    """

    masks: frozenset[int] = frozenset()
    pinned: frozenset[int] = frozenset()
    shapes: dict[Hashable, "_Shape"] = field(default_factory=dict)

    def key(self, values: _Values) -> Hashable:
        classes = [_classes(self.masks, number) for number in values.registers]
        return *classes, *[values.integers[position] for position in self.pinned]

    def add(self, shape: "_Shape", masks: set[int], pinned: set[int]) -> None:
        if not (masks <= self.masks and pinned <= self.pinned):
            self.masks, self.pinned = self.masks | masks, self.pinned | pinned
            self.shapes = {self.key(each.values): each for each in self.shapes.values()}
        self.shapes[self.key(shape.values)] = shape


@cache
def _classes(masks: frozenset[int], register: int) -> frozenset[int]:
    """The masks that include a register."""
    return frozenset(mask for mask in masks if mask >> register & 1)


class Shapes:
    """The shapes of the lines that one decoder has seen."""

    def __init__(self, search: TemplateSearch) -> None:
        self._search = search
        self._families: dict[Hashable, _ShapeFamily] = defaultdict(_ShapeFamily)
        self._word = cache(self._read_word)
        self._literals = cache(self._words_in_templates)
        port, parser = search.port, search.parser
        respellings = [f"(?:{pattern})" for pattern, _ in port.syntax.respellings]
        self._is_respelled = re.compile("|".join(respellings) or "(?!)").search
        self._fixed = parser.zero_registers | {port.constant(x) for x in SHARED_REGISTERS.values()}
        self.skeletons: dict[Hashable, _Shape] = {}
        # Assume that C tells registers apart only by class. A register with no digit in its name,
        # such as sp, counts as a class of its own.
        named = (1 << n for n, name in parser.names.items() if not _DIGITS.search(name))
        self.classes = frozenset([*port.masks.values(), *named])

    def decoded(self, text: LineText, evidence: Hashable, decode: Callable[[], Decoded]) -> Decoded:
        """The result of ``decode``, cached by shape.

        ``evidence`` is a key for whatever ``decode`` depends on besides the text.
        """
        spelling, values = self._split(text)
        family = self._families[spelling, evidence]
        if (shape := family.shapes.get(family.key(values))) is None:
            self._search.binder.tested = Tested()
            shape = _Shape(self, decode(), values)
            family.add(shape, *self._tested(shape, self._search.binder.tested))
        return shape.line(values)

    def alone(self, decoded: Decoded) -> Decoded:
        """Wraps a decoded line in a shape that no other line shares, as for RTL from ``-dP``."""
        values = _Values([], [], [])
        return _Shape(self, decoded, values).line(values)

    def is_interchangeable(self, register: int | None) -> bool:
        """Whether a register has equivalents in its class, unlike the flags or stack pointer."""
        if register is None or register in self._fixed:
            return False
        return any(mask.bit_count() > 1 for mask in _classes(self.classes, register))

    def _split(self, text: LineText) -> tuple[Hashable, _Values]:
        """A line's spelling (its words, with placeholders for those that vary) and its values."""
        names, registers, integers = values = _Values([], [], [])
        parts: list[Any] = _WORD.split(text.operands)
        literals, respelled = self._literals(text.mnemonic), self._is_respelled(text.whole)
        for index in range(1, len(parts), 2):
            if (word := parts[index]) in literals:
                continue
            kind, register, integer = self._word(word)
            if register is not None:
                kind = _DIGITS.sub("", word) if respelled else kind
                parts[index] = kind, _position(names, word), _position(registers, register)
            elif integer is None:
                parts[index] = kind
            elif not respelled:
                parts[index] = kind, _position(integers, integer)
        if not (names or respelled) and self._is_symbol(text.operands, literals):
            parts = []
        return (text.mnemonic, text.dialect, text.flags, *parts), values

    def _is_symbol(self, operands: str, literals: set[str]) -> bool:
        found = _SYMBOL.fullmatch(operands)
        word = found[1] if found else ""
        return bool(word) and word not in literals and not self._search.parser.is_register(word)

    def _read_word(self, word: str) -> _OperandWord:
        port, parser = self._search.port, self._search.parser
        # If the port's registers are unknown, the parser invents numbers. Do not use those.
        found = parser.registers(word) if port.registers else ()
        if len(found) == 1 and found[0].args[1] == 1 and not word.isdigit():
            number = found[0].args[0]
            if self.is_interchangeable(number):
                sizes = (parser.is_spelled(word, letter, None) for letter in port.syntax.letters)
                bank = port.general >> number & 1 or _DIGITS.sub("", word)
                return _OperandWord((bank, *sizes), register=number)
        digits = word.removeprefix(port.syntax.immediate)
        if not found and _INTEGER.fullmatch(digits):
            number = int(digits)
            if number not in _SHARED_INTEGERS and number.bit_length() not in _MODE_BITS:
                return _OperandWord(word == digits, integer=number)
        return _OperandWord(f"{word[0]}l0" if _LABEL.fullmatch(word) else word)

    def _words_in_templates(self, mnemonic: str) -> set[str]:
        templates = self._search.port.templates(mnemonic)
        texts = (re.sub(r"%'?\w?\d+", "", f"{x.operands} {x.implies}").lower() for x in templates)
        return set(_WORD.findall(" ".join(texts)))

    def _tested(self, shape: "_Shape", tested: Tested) -> tuple[set[int], set[int]]:
        """The classes of registers, and the positions of the integers, that a shape depends on."""
        masks, integers = tested.masks, tested.integers
        for insn in shape.insns:
            for part in insn.alternative.pattern.parts() if insn.alternative.pattern else ():
                if part.code == "const_int":
                    integers.add(part.args[0])
                elif part.code == "reg":
                    number = self._search.parser.register(part.args[0], None).args[0]
                    masks.add(0 if number is None else 1 << number)
        masks.update(1 << number for number in shape.unnamed)
        if tested.register_numbers:
            masks |= self.classes
        if tested.exact_registers or shape.is_wide or any(x.unshown for x in shape.insns):
            masks.update(1 << number for number in self._search.parser.names)
        return masks, {
            position
            for position, value in enumerate(shape.values.integers)
            if tested.all_integers or value in integers or -value in integers
        }


def _position(items: list[Any], item: object) -> int:
    """An item's index in a list, to which it is added if it is new."""
    if item not in items:
        items.append(item)
    return items.index(item)


class _Shape:
    """The insns of a shape, as decoded from its first line.

    values   the registers and integers of that first line
    unnamed  the interchangeable registers that the insns use but the text does not name
    is_wide  some value occupies several registers
    """

    def __init__(self, shapes: Shapes, decoded: Decoded, values: _Values) -> None:
        self.shapes = shapes
        self.values = values
        self.matches = tuple(decoded.candidates)
        self.insns = _insns(self.matches)
        spans = [x.args for insn in self.insns for x in insn.effects.parts() if x.code == "reg"]
        self.is_wide = any(count > 1 for _, count in spans)
        others = dict.fromkeys(number for number, _ in spans if number not in values.registers)
        self.unnamed = list(filter(shapes.is_interchangeable, others))
        self.skeleton = cache(self._skeleton)
        self._decoded = decoded

    def line(self, values: _Values) -> Decoded:
        """The decoded line of this shape that has these values."""
        line, _, defs, uses, *others = self._decoded
        if values.names != self.values.names:
            names = dict(zip(self.values.names, values.names, strict=True))
            numbers = dict(zip(self.values.registers, values.registers, strict=True))
            defs, uses = _renamed(defs, names, numbers), _renamed(uses, names, numbers)
        return Decoded._make([line, self.matches and Candidates(self, values), defs, uses, *others])

    @cached_property
    def with_unused_result(self) -> "_Shape | None":
        """A copy in which each insn that also sets the flags has its result marked ``REG_UNUSED``.

        None if no insn sets both a general register and the flags.
        """
        matches = list(self.matches)
        for position, insn in enumerate(self.insns):
            targets = [each.args[0] for each in effects(insn.body) if each.code == "set"]
            registers = [x for x in targets if x.code == "reg" and x.args[0] is not None]
            results = tuple(x for x in registers if insn.port.general >> x.args[0] & 1)
            if len(targets) == len(registers) == 2 and len(results) == 1:
                matches[position] = matches[position]._replace(facts=replace(insn, unused=results))
        if tuple(matches) == self.matches:
            return None
        return _Shape(self.shapes, self._decoded._replace(candidates=matches), self.values)

    @cached_property
    def representative(self) -> "_Shape":
        """The first shape seen that has this shape's skeleton."""
        insns = _insns(self.skeleton(None))
        key = tuple(
            (
                x.alternative[:3],
                *x.flags.items(),
                _by_value((x.body, x.unused, *x.operands.items())),
            )
            for x in insns
        )
        count = len(self.values.registers + self.unnamed)
        return self.shapes.skeletons.setdefault((key, count), self)

    def _skeleton(self, shared: tuple[int | None, ...] | None) -> Sequence[Match]:
        """The insns with unknown integers and symbols, and with negative register numbers.

        Each negative number stands for an unknown register, distinct from those with other numbers.
        ``shared`` is given for the second line of a pair. For each of that line's registers, it has
        the register's position in the first line, or None if the first line does not use it.
        """
        numbers = {}
        for position, number in enumerate(self.values.registers + self.unnamed):
            first = position if shared is None else shared[position]
            numbers[number] = ~(_SECOND_LINE + position if first is None else first)

        def leaf(part: Rtx) -> Rtx | None:
            if part.code == "const_int":
                return part if part.args[0] in _SHARED_INTEGERS else const_int(None)
            if part.code == "reg":
                number, count = part.args
                number = None if count > 1 else numbers.get(number, number)
                return Rtx("reg", part.mode, (number, count))
            is_named = part.code in ("symbol_ref", "label_ref") and not part.children()
            return Rtx(part.code, part.mode, (None,)) if is_named else None

        return _copied(self.matches, leaf)


class Candidates(Sequence[Match]):
    """The insns that a line can be. Their RTL is built lazily."""

    def __init__(self, shape: _Shape, values: _Values) -> None:
        self._shape = shape
        self._values = values
        self._registers = values.registers + shape.unnamed

    def __len__(self) -> int:
        return len(self._shape.matches)

    def __getitem__(self, index: Any) -> Any:
        return self._matches[index]

    def versions(self, before: "Candidates | None" = None) -> Iterator[Version]:
        """Yields this line, or the pair of ``before`` and this line, in two versions.

        The first version has skeletons, which many lines share. The second has the real operands.
        """
        shape = self._shape.representative
        if before is None:
            yield shape, (shape.skeleton(None),)
            yield self._identity(), (self,)
            return
        first, earlier = before._shape.representative, before._registers
        shared = tuple([earlier.index(n) if n in earlier else None for n in self._registers])
        yield (first, shape, shared), (first.skeleton(None), shape.skeleton(shared))
        if before._shape.is_wide or self._shape.is_wide:
            shared = (*earlier, *self._registers)
        yield (before._identity(), self._identity(), shared), (before, self)

    def with_unused_result(self) -> "Candidates | None":
        """The candidates with a dead result; None unless they set a register and the flags."""
        shape = self._shape.with_unused_result
        return Candidates(shape, self._values) if shape else None

    @property
    def unused(self) -> set[int]:
        """The registers that are marked ``REG_UNUSED``."""
        return {register.args[0] for insn in _insns(self) for register in insn.unused}

    def _identity(self) -> Hashable:
        """A key that is equal for lines which a port's C cannot tell apart."""
        classes = (_classes(self._shape.shapes.classes, n) for n in self._values.registers)
        return self._shape, *classes, *self._values.integers

    @cached_property
    def _matches(self) -> Sequence[Match]:
        old, new = self._shape.values, self._values
        numbers = dict(zip(old.registers, new.registers, strict=True))
        integers = dict(zip(old.integers, new.integers, strict=True))
        integers |= {-before: -after for before, after in integers.items()}

        def leaf(part: Rtx) -> Rtx | None:
            if part.code == "const_int":
                return const_int(integers.get(part.args[0], part.args[0]))
            if part.code == "reg":
                return part.with_arg(0, numbers.get(part.args[0], part.args[0]))
            return None

        return _copied(self._shape.matches, leaf)


def _renamed(
    accesses: Sequence[Access], names: Mapping[str, str], numbers: Mapping[Any, int]
) -> tuple[Access, ...]:
    renamed = [
        _access(names.get(name, name), *map(numbers.get, units, units))
        for name, units, _ in accesses
    ]
    return tuple(renamed)


@cache
def _access(name: str, *units: Hashable) -> Access:
    return Access(name, frozenset(units))


def _by_value(part: Any) -> Any:
    """A key that compares RTL by value. `Rtx` nodes themselves compare by identity."""
    if type(part) is Rtx:
        return _by_value(part.code), part.mode, *map(_by_value, part.args)
    if type(part) is OneOf:
        return OneOf, *map(_by_value, part.options)
    return tuple(map(_by_value, part)) if type(part) is tuple else part


def _insns(matches: Sequence[Match]) -> list[DecodedInsn]:
    return [cast(DecodedInsn, each.facts) for each in matches]


def _copied(matches: Sequence[Match], leaf: Callable[[Rtx], Rtx | None]) -> list[Match]:
    """The candidates with copies of their RTL, in which ``leaf`` may replace any part."""

    @cache
    def copy(part: Rtx) -> Rtx:
        if replaced := part if part.code == "pc" else leaf(part):
            return replaced
        # Copy each undecided rtx code (`OneOf`), so that two lines can resolve it differently.
        is_open = type(part.code) is OneOf and part.code is not SOME_OPERATOR
        code = OneOf(part.code.options) if is_open else part.code
        return Rtx(code, part.mode, map_children(part, copy).args)

    copies = []
    for match, insn in zip(matches, _insns(matches), strict=True):
        operands = {number: copy(each) for number, each in insn.operands.items()}
        parts = copy(insn.body), operands, insn.flags, tuple(map(copy, insn.unused))
        copies.append(match._replace(facts=DecodedInsn(insn.port, insn.alternative, *parts)))
    return copies
