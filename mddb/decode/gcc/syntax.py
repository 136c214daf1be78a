"""Matches a line of assembly against an output template, and parses the text of each %-operand."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from mddb.description.rtx import OneOf, Rtx, const_int
from mddb.port_c.rtl_library import SYMBOLIC
from mddb.port_c.values import mode_size
from mddb.recog.port import StoredPort

INTEL = 1

_BLANKS = re.compile(r"\s*([,\[\]{}()+*:!/])\s*|\s+-\s+")
_HEXADECIMAL = re.compile(r"(?<![\w.])0x([0-9a-f]{1,16})\b(?![.p])")
_WORD = re.compile(r"st\(\d\)|\$?[\w.]*\w")
_INTEGER = re.compile(r"[-+]?\d{1,20}")
_FLOAT = re.compile(r"[-+]?\d+\.\d*(?:e[-+]?\d+)?")
_SYMBOL = re.compile(r"(?:offset )?[\w.$@:=<>()+*-]+")
_RESERVED = re.compile(r"[$%]?(?:ra|[sgtf]p|lr|pc)")
_RANGE = re.compile(r"([^-,]+)[-,]([^-,]+)")
_IN_BRACKETS = re.compile(
    r"(?P<size>\w+ (?:ptr|bcst) ?)?(?P<before>[\w.$@:+-]*)\[(?P<inside>[^\]]*)\](?P<after>!|,.+)?"
)
_IN_PARENTHESES = re.compile(
    r"(?P<size>)(?P<before>[^,\[{]*)\((?P<inside>[^()]*)\)(?P<after>\+)?|@-?[$\w]+\+?"
)
_DISPLACEMENT = re.compile(r"(?:^|[,+]|(?=-))(-?\d{1,20})$")
_MAX_WAYS = 8
_MAX_STEPS = 2000
CODE = re.compile(r"%(?:%|''|('?)([A-Za-z]?)([0-9]{1,3}))")
_HOLE = "\ue000"
_PLAIN_WORD = re.compile(r"[\w.]+")


def normalised(text: str) -> str:
    """The text in lower case and decimal, without ``%``, ``#`` and needless blanks."""
    text = " ".join(text.lower().replace("#", " ").replace("%", "").split())
    text = _BLANKS.sub(lambda found: found[1] or "-", text)
    return _HEXADECIMAL.sub(_decimal, text) if "0x" in text else text


def _decimal(number: re.Match[str]) -> str:
    value = int(number[1], 16)
    return str(value - (value >> 63 << 64))


class OperandParser:
    """Reads the text of one operand as a register, a constant or a memory reference."""

    def __init__(self, port: StoredPort) -> None:
        self._port = port
        self.syntax = port.syntax
        self._by_name: dict[str, list[tuple[int, int]]] = {}
        self.names: dict[int, str] = {}
        self._spellings: dict[int, list[str]] = {}
        for name, number, count in port.registers:
            if name != self.syntax.unwritten:
                self._by_name.setdefault(name.lstrip("%"), []).append((number, count))
            self.names.setdefault(number, name)
            self._spellings.setdefault(number, []).append(name)
        self._numeric = any(name.isdigit() for name in self._by_name)
        self.registers = cache(self._registers)
        self.readings = lru_cache(maxsize=20_000)(self._readings)
        self.examples = cache(self._examples)
        self.register = cache(self._register)
        names = (name for name in self._by_name if self.is_zero(name))
        self.zero_registers = {number for name in names for number, _ in self._by_name[name]}

    def is_zero(self, name: str) -> bool:
        return bool(self.syntax.zero and re.fullmatch(self.syntax.zero, name))

    def name_of(self, number: int) -> str:
        """A register's first name that is not a bare number: ``cr0`` for PowerPC's ``0``."""
        names = (name for name in self._spellings.get(number, ()) if not name.isdigit())
        return next(names, self.names.get(number, str(number)))

    def clobbered(self, mnemonic: str) -> Iterator[Rtx]:
        for pattern, names in self.syntax.clobbers.items():
            if re.fullmatch(pattern, mnemonic):
                for name in names:
                    yield from self.registers(name) or [self.register(name, None)]

    def is_spelled(self, name: str, letter: str, mode: str | None) -> bool:
        """Whether the operand modifier ``letter`` (the w of ``%w0``) can print this name."""
        letter = letter or self.syntax.sizes.get(str(mode_size(mode)), "")
        pattern = self.syntax.letters.get(letter)
        return pattern is None or bool(re.fullmatch(pattern, name))

    def _examples(self, allowed: int | None, letter: str, mode: str | None) -> list[str]:
        """A name for each register in the mask ``allowed``, for use in examples."""
        mask = allowed or self._port.general
        numbers = [n for n in self._spellings if mask >> n & 1 and n not in self.zero_registers]
        numbers = [n for n in numbers if not _RESERVED.fullmatch(self.names[n])] or numbers
        # Not every register has a name in every size: on Arm, only every fourth has a q name.
        fitting = (
            [x for x in self._spellings[n] if self.is_spelled(x, letter, mode)] for n in numbers
        )
        names = [*filter(None, fitting)] or [self._spellings[n] for n in numbers] or [["reg"]]
        return [spellings[0] for spellings in names]

    def named_in(self, text: str) -> Iterator[tuple[str, Rtx]]:
        """The name and ``reg`` of each register in some text, including a range like ``r4-r7``."""
        last = None
        for word in _WORD.finditer(text):
            name = word[0].partition(".")[0]
            if not name.isdigit() and (found := self.registers(name)):
                first, count = found[0].args
                if last is not None and text[word.start() - 1] == "-" and last < first:
                    yield name, Rtx("reg", None, (last, first - last))
                yield name, found[0]
                last = first + count

    def _register(self, number: Any, mode: str | None) -> Rtx:
        """The ``reg`` in ``mode`` for a register number, or for a constant that names a number."""
        if type(number) is str:
            number = self._port.constant(number)
        if type(number) is not int:
            return Rtx("reg", mode, (None, 1))
        name = self.names.get(number, "").lstrip("%")
        widths = (size for names, size in self.syntax.widths.items() if re.fullmatch(names, name))
        width, size = next(widths, None), mode_size(mode)
        return Rtx("reg", mode, (number, max(1, size // width) if width and size else 1))

    def _registers(self, name: str) -> tuple[Rtx, ...]:
        """The registers that a name can mean. Only a bare number, as on PowerPC, is ambiguous."""
        if not self._port.registers and re.fullmatch(r"[$a-z]{1,2}\d{1,2}", name):
            self.names[len(self.names)] = name
            return (Rtx("reg", None, (len(self.names) - 1, 1)),)
        spellings = [name] if name.isdigit() else [name, f"${name}"]
        # ADDITIONAL_REGISTER_NAMES leave out the assembler's `$`.
        if name[:1] == "$" and name[1:2].isalpha() and not self.syntax.immediate:
            spellings.append(name[1:])
        for pattern, replacement in self.syntax.aliases:
            if alias := re.fullmatch(pattern, name):
                spellings.append(alias.expand(replacement))
        spans = [span for spelling in spellings for span in self._by_name.get(spelling, ())]
        if name.isdigit() and self._numeric:
            spans += self._by_name.get(f"vs{name}", ())
        spans = spans if name.isdigit() else spans[:1]
        return tuple(Rtx("reg", None, span) for span in dict.fromkeys(spans))

    def _readings(self, text: str, dialect: int) -> tuple[Rtx, ...]:
        """Each rtx that the text could mean. The matching pattern supplies the mode later."""
        marked = bool(self.syntax.immediate) and dialect != INTEL
        if self.is_zero(text):
            return const_int(0), *self.registers(text)
        if marked and text.startswith(self.syntax.immediate):
            return self._constants(text[1:])
        if marked:
            text = text.removeprefix("*")
        if (registers := self.registers(text)) and not text.isdigit():
            return registers
        if memory := self._memory(text):
            return (memory,)
        if (ends := _RANGE.fullmatch(text)) and "-" in text and self.registers(ends[2]):
            listed = [each for _, each in self.named_in(text)]
            total = sum(each.args[1] for each in listed)
            if len(listed) > 1:
                return (Rtx("reg", None, (listed[0].args[0], total)),)
        constants = self._constants(text)
        if not constants or (_INTEGER.fullmatch(text) and not marked):
            return *constants, *registers
        symbol = Rtx(OneOf(SYMBOLIC))
        if constants[0].code == "const_double" or dialect == INTEL:
            return constants
        return Rtx("mem", None, (symbol,)), symbol

    def _constants(self, text: str) -> tuple[Rtx, ...]:
        if _INTEGER.fullmatch(text):
            return (const_int(int(text)),)
        if _FLOAT.fullmatch(text):
            return (Rtx("const_double"),)
        word = _WORD.match(text)
        # MIPS has both the register `lo` and the relocation `%lo(symbol)`.
        named = word and text[word.end() : word.end() + 1] != "(" and word[0].partition(".")[0]
        if _SYMBOL.fullmatch(text) and not (named and self.is_register(named)):
            return (Rtx(OneOf(SYMBOLIC)),)
        return ()

    def is_register(self, name: str) -> bool:
        return not name.isdigit() and bool(self.registers(name) or self.is_zero(name))

    def _memory(self, text: str) -> Rtx | None:
        found = _IN_BRACKETS.fullmatch(text) or _IN_PARENTHESES.fullmatch(text)
        if found is None:
            pair = self.syntax.bare and "," in text and _RANGE.fullmatch(text.replace(",-", ","))
            if pair and self.registers(pair[1]):
                return self._reference(text.split(","), "", None)
            return Rtx("mem", None, (Rtx(OneOf(SYMBOLIC)),)) if " ptr " in text else None
        inside, after = found["inside"] or text, found["after"] or ""
        if after.startswith(",") and self.syntax.immediate:
            return None
        words = _WORD.findall(inside + after)
        pointer = self.syntax.pointers and re.search(self.syntax.pointers, inside)
        if not (
            pointer or found["size"] or any(self.registers(x.partition(".")[0]) for x in words)
        ):
            return None
        if self._numeric and "[" in text:
            return None
        low = self.syntax.low and re.search(self.syntax.low, text)
        if low and words and (base := self.registers(words[0])):
            return Rtx("mem", None, (Rtx("lo_sum", None, (base[0], Rtx(OneOf(SYMBOLIC)))),))
        displacement = _DISPLACEMENT.search(inside) if "[" in text else None
        step = {"": None, "!": "pre_modify"}.get(after, "post_modify")
        return self._reference(words, displacement[1] if displacement else found["before"], step)

    def _reference(self, words: list[str], displacement: str | None, step: str | None) -> Rtx:
        """The ``mem`` for an address. Scales, shifts and the names of symbols are dropped."""
        names = [word.partition(".")[0] for word in words]
        # Where registers are printed as numbers (PowerPC), a base register of 0 means no base.
        names = names[1:] if self._numeric and names[:1] in (["0"], ["r0"]) else names
        parts = [found[0] for found in map(self.registers, names) if found]
        if displacement and _INTEGER.fullmatch(displacement):
            if int(displacement):
                parts.append(const_int(int(displacement)))
        elif displacement or not parts:
            parts.append(Rtx(OneOf(SYMBOLIC)))
        address, *others = parts or [const_int(0)]
        base = address
        for other in others:
            address = Rtx("plus", None, (address, other))
        return Rtx("mem", None, (Rtx(step, None, (base, address)) if step else address,))


class Hole(NamedTuple):
    """A %-code in a template, such as ``%w1``.

    letter    the operand modifier, or ""
    number    the operand's number; None if the hole prints unknown text
    computed  the hole prints a value that C code derives from the operand
    attached  the hole directly follows another, and prints a suffix, an extra operand or nothing
    enclosed  the hole is in or beside brackets, and may print just a part of an address
    """

    letter: str
    number: int | None
    computed: bool
    attached: bool
    enclosed: bool


class TemplateShape(NamedTuple):
    """A template split into its holes and the ``literals`` before, between and after them."""

    literals: Sequence[str]
    holes: Sequence[Hole]


HoleTexts = tuple[tuple[Hole, str], ...]


@lru_cache(maxsize=20_000)
def shape_of(template: str) -> TemplateShape:
    codes = [code for code in CODE.finditer(template) if code[0] != "%%"]
    marked = CODE.sub(lambda code: "" if code[0] == "%%" else _HOLE, template)
    literals = normalised(marked).split(_HOLE)
    holes = []
    for index, code in enumerate(codes):
        before = literals[index]
        computed, letter, number = code.groups()
        attached = bool(letter) and index > 0 and before[-1:] in ("", "}")
        enclosed = before[-1:] in ("(", "[") or literals[index + 1][:1] in ("(", ")")
        operand = int(number) if number else None
        holes.append(Hole(letter or "", operand, bool(computed), attached, enclosed))
    return TemplateShape(literals, holes)


def hole_texts(template: str, text: str, is_operand: Callable[[str], object]) -> list[HoleTexts]:
    """The ways to match a text against a template. Each way gives the text of every hole."""
    literals, holes = shape_of(template)
    if not text.startswith(literals[0]) or not text.endswith(literals[-1]):
        return []
    steps = iter(range(_MAX_STEPS))

    def rest(index: int, start: int) -> Iterator[HoleTexts]:
        if index == len(holes):
            if start == len(text):
                yield ()
            return
        hole, literal = holes[index], literals[index + 1]
        end = len(text) - len(literal) if index + 1 == len(holes) else text.find(literal, start)
        while end >= start and next(steps, None) is not None:
            splits_word = (
                not literal and start < end < len(text) and text[end - 1 : end + 1].isalnum()
            )
            if not splits_word and _can_fill(hole, text[start:end], is_operand):
                for others in rest(index + 1, end + len(literal)):
                    yield ((hole, text[start:end]), *others)
            end = text.find(literal, end + 1)

    return list(islice(rest(0, len(literals[0])), _MAX_WAYS))


def _can_fill(hole: Hole, text: str, is_operand: Callable[[str], object]) -> bool:
    if hole.number is None:
        return True
    if text.count("(") != text.count(")"):
        return False
    if hole.attached:
        return text[:1] in ("", ",", "{", "/")
    return bool(
        text
        and (is_operand(text) or ((hole.letter or hole.computed) and _PLAIN_WORD.fullmatch(text)))
    )
