"""Converts the text of a template's holes (its %-codes) into the operands of an alternative."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, cast

from mddb.decode.gcc.syntax import Hole, HoleTexts, OperandParser
from mddb.description.operand_kinds import (
    ANY,
    CONST_INT,
    CONSTANT,
    MEMORY,
    OTHER,
    OTHER_CONSTANT,
    REGISTER,
)
from mddb.description.port_code import Template, constraint_test
from mddb.description.rtx import OneOf, Rtx, const_int
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import Path, verdict
from mddb.port_c.rtl_library import CONSTANT_CODES, SOME_OPERATOR, SYMBOLIC
from mddb.port_c.rtlanal import rtx_equal
from mddb.port_c.values import Value, enumerator, mode_size
from mddb.recog.port import InsnAlternative, InsnOperand, StoredPort, is_address
from mddb.recog.rtl import of_kind

# The operand modifiers that print a constant unchanged: none, final.cc's `c` and the ports' `z`.
_FAITHFUL = ("", "c", "z")
_INTEGER_MODE = re.compile("[QHSDT]I")
# An unprinted operand is assumed to be the target's `implicit` register only if its class has at
# most this many registers. That is the size of the x87 stack.
_MOST_STACKED = 8
_AMOUNT = Hole("", None, computed=True, attached=False, enclosed=False)
_PLAIN = _AMOUNT._replace(computed=False)
_OTHER_CONSTANT = OneOf(CONSTANT_CODES[1:])


class Binding(NamedTuple):
    """The operands of an insn, as read from a line.

    operands  the rtx of each operand, by number
    codes     the rtx code of each operator that the mnemonic implies, by number
    listed    the registers in the line that belong to no operand, as in a register list
    """

    operands: dict[int, Rtx]
    codes: Mapping[int, Any]
    listed: tuple[Rtx, ...] = ()


@dataclass
class Tested:
    """A record of the tests that decoding made on a line's registers and integers.

    masks             the register classes tested, as bit masks
    integers          the values that C read with INTVAL
    register_numbers  C read a register's number
    all_integers      C built an integer, which it may have compared with any operand
    exact_registers   the result depends on the exact registers, as when two must be adjacent
    """

    masks: set[int] = field(default_factory=set)
    integers: set[int] = field(default_factory=set)
    register_numbers: bool = False
    all_integers: bool = False
    exact_registers: bool = False

    def add_everything(self) -> None:
        """Mark the result as valid only for exactly these registers and integers."""
        self.exact_registers = self.all_integers = True

    def add(self, other: "Tested") -> None:
        self.integers |= other.integers
        self.register_numbers |= other.register_numbers
        self.all_integers |= other.all_integers


class _WatchedInterpreter(Interpreter):
    """Runs a port's C, and notes in ``tested`` what it reads of the operands."""

    def __init__(
        self, port: StoredPort, path: Path, given: Mapping[str, Value], tested: Tested
    ) -> None:
        super().__init__(port.definition, path, given)
        self._tested = tested

    def call(self, name: str, arguments: Sequence[Value], local: dict[str, Value]) -> Value:
        result = super().call(name, arguments, local)
        if name in ("INTVAL", "UINTVAL") and isinstance(result, int):
            self._tested.integers.add(arguments[0].args[0])
        elif name in ("REGNO", "true_regnum", "reg_or_subregno", "regno_use_in", "gen_rtx_REG"):
            self._tested.register_numbers = True
        elif name == "GEN_INT":
            self._tested.all_integers = True
        return result


class Binder:
    """Binds a line's text to an alternative's operands.

    If ``strict`` is false, predicates and constraints are not run, and only operand kinds and
    register classes are checked. ``tested`` accumulates until the caller replaces it.
    """

    def __init__(self, port: StoredPort, parser: OperandParser) -> None:
        self._port = port
        self._parser = parser
        self.tested = Tested()
        self._fits = lru_cache(maxsize=20_000)(partial(self._with_own_tested, self._fit))
        self._passes = lru_cache(maxsize=20_000)(partial(self._with_own_tested, self.may_hold))
        self._memory = lru_cache(maxsize=20_000)(lambda mode, args: Rtx("mem", mode, args))
        self._unprinted = cache(self._guess)

    def bind(
        self, template: Template, filled: HoleTexts, dialect: int, strict: bool
    ) -> Binding | None:
        if not strict:
            self.tested.add_everything()
        alternative = self._port.alternative(template.alternative_id)
        operands, codes, kinds = _implied(template.implies)
        operands, loose = dict(operands), []
        texts: dict[tuple[int, str], str] = {}
        for hole, text in (self._as_plain_operand(template, *each) for each in filled):
            operand = alternative.operands.get(-1 if hole.number is None else hole.number)
            if hole.number is None or operand is None or operand.kind == "match_parallel":
                loose.append(text)
                continue
            if operand.kind == "match_operator":
                if not self._bind_operator(alternative, hole, text, filled, operands):
                    return None
            elif not hole.computed and texts.setdefault((hole.number, hole.letter), text) != text:
                return None
            elif not hole.attached:
                if strict and hole.number in kinds:
                    operand = operand._replace(kinds=kinds[hole.number])
                value = self._fitted(operand, hole, text, dialect, strict)
                if value is None and (hole.number not in operands or not hole.computed):
                    return None
                if strict and self._are_not_one_operand(operands.get(hole.number), value):
                    return None
                operands[hole.number] = _merged(operands.get(hole.number), value)
        if not self._tie(alternative, operands):
            return None
        left = [
            text
            for text in loose
            if not self._bind_loose_text(alternative, text, dialect, operands)
        ]
        listed = tuple(each for text in left for _, each in self._parser.named_in(text))
        self._add_writeback(template, operands)
        return self.completed(alternative, Binding(operands, codes, listed))

    def completed(self, alternative: InsnAlternative, binding: Binding) -> Binding:
        """Fills in the binding's unprinted operands, from tied operands or by `_guess`."""
        operands = binding.operands
        for number, operand in alternative.operands.items():
            if number not in operands and operand.kind != "match_operator":
                tied = operands.get(-1 if operand.same_as is None else operand.same_as)
                operands[number] = tied or self._unprinted(operand)
        return binding

    def may_hold(self, name: str, *arguments: Value, given: Mapping[str, Value] = {}) -> bool:
        """Whether a test in the port's C may be true. Records in `tested` what the test reads."""

        def run(path: Path) -> Value:
            interpreter = _WatchedInterpreter(self._port, path, given, self.tested)
            return interpreter.call(name, arguments, {})

        return verdict(run) is not False

    def stack(self, step: str) -> Rtx:
        """The address of a push or a pop."""
        return Rtx(step, None, (self._parser.register("STACK_POINTER_REGNUM", None),))

    def _as_plain_operand(self, template: Template, hole: Hole, text: str) -> tuple[Hole, str]:
        """Rewrites two special holes as plain operands, and returns any other hole unchanged.

        A shift count that the port's C masks before printing is treated as the operand itself. The
        number of a PowerPC condition bit is replaced by the name of the register that holds it.
        """
        syntax = self._parser.syntax
        if hole.computed and syntax.masked and re.fullmatch(syntax.masked, template.mnemonic or ""):
            return hole._replace(computed=False), text
        if hole.letter not in syntax.bits or not (text.isdecimal() and len(text) < 4):
            return hole, text
        pattern = self._port.alternative(template.alternative_id).pattern or Rtx(None)
        tests = (x for x in pattern.parts() if x.code == "match_operator")
        tested = (x.args[-1][0].args[0] for x in tests if x.args[0] == hole.number)
        plain = _PLAIN._replace(number=next(tested, hole.number))
        return plain, syntax.bits[hole.letter].format(int(text) // 4)

    def _bind_operator(
        self,
        insn: InsnAlternative,
        hole: Hole,
        text: str,
        filled: HoleTexts,
        operands: dict[int, Rtx],
    ) -> bool:
        """Binds a ``match_operator``, and any shift amount that it prints. False on a mismatch."""
        if not hole.attached:
            memory = next((x for x in self._parser.readings(text, 0) if x.code == "mem"), None)
            if memory and hole.number is not None and any(self._parser.named_in(text)):
                operands[hole.number] = memory
                return True
            return not any(self._parser.named_in(text))
        printed = {each.number for each, _ in filled}
        operators = (
            (x for x in insn.pattern.parts() if x.code == "match_operator") if insn.pattern else ()
        )
        inner = [x.args[-1][-1] for x in operators if x.args[0] == hole.number and x.args[-1]]
        number = inner[0].args[0] if inner and inner[0].code == "match_operand" else None
        if number is None or number in printed:
            return True
        amount = text.rpartition(" ")[2]
        value = self._fitted(insn.operands[number], _AMOUNT, amount, 0, False)
        if value and " " in text:
            operands[number] = value
        return number in operands

    def _bind_loose_text(
        self, insn: InsnAlternative, text: str, dialect: int, operands: dict[int, Rtx]
    ) -> bool:
        """Binds the text of an unknown hole to the first unbound operand that accepts it."""
        if insn.pattern and insn.pattern.code == "match_parallel":
            return False
        for number, operand in insn.operands.items():
            if text and operand.kind == "match_operand" and operand.tied(number) not in operands:
                value = self._fitted(operand, _PLAIN, text, dialect, True)
                if value and value.code in ("reg", "mem"):
                    operands[number] = value
                    return True
        return False

    def _are_not_one_operand(self, earlier: Rtx | None, value: Rtx | None) -> bool:
        """Whether two registers are too far apart to form one operand, as in ``ldp x4, x9``."""
        if earlier is None or value is None or not earlier.code == value.code == "reg":
            return False
        (first, count), (second, _) = sorted([earlier.args, value.args])
        self.tested.exact_registers |= first != second
        return bool(count > 1 and second - first >= count)

    def _tie(self, alternative: InsnAlternative, operands: dict[int, Rtx]) -> bool:
        """Fills in the operands that have matching constraints. False if tied operands differ."""
        for number, operand in alternative.operands.items():
            if operand.same_as is not None and number in operands:
                ours = operands[number]
                theirs = operands.setdefault(operand.same_as, ours)
                if ours.args and theirs.args and rtx_equal(ours.args[0], theirs.args[0]) is False:
                    return False
        return True

    def _add_writeback(self, template: Template, operands: dict[int, Rtx]) -> None:
        pattern = self._parser.syntax.writeback
        if pattern and re.fullmatch(pattern, template.mnemonic or ""):
            for number, operand in operands.items():
                base = next((x for x in operand.parts() if x.code == "reg"), None)
                if operand.code == "mem" and base:
                    address = Rtx("pre_modify", None, (base, operand.args[0]))
                    operands[number] = Rtx("mem", operand.mode, (address,))

    def _fitted(
        self, operand: InsnOperand, hole: Hole, text: str, dialect: int, strict: bool
    ) -> Rtx | None:
        """The rtx for the text of a hole; None if the operand does not allow it."""
        value, tested = self._fits(operand, hole, text, dialect, strict)
        self.tested.masks.add(operand.registers or 0)
        self.tested.add(tested)
        return cast(Rtx | None, value)

    def _with_own_tested(self, work: Callable[..., Any], *arguments: object) -> tuple[Any, Tested]:
        """The result of ``work`` and a separate record of its tests, to be cached together."""
        outer, self.tested = self.tested, Tested()
        result = work(*arguments), self.tested
        self.tested = outer
        return result

    def _fit(
        self, operand: InsnOperand, hole: Hole, text: str, dialect: int, strict: bool
    ) -> Rtx | None:
        letter = hole.letter
        if letter == "l" or not (operand.predicate or operand.constraint or operand.mode):
            # A label can have any name, but its text cannot involve a register.
            readings = self._parser.readings(text, dialect)
            parts = readings[-1].parts() if readings and not text.isdigit() else ()
            if not any(each.code == "reg" for each in parts):
                return Rtx(OneOf(SYMBOLIC))
            if letter == "l":
                return None
        for reading in self._parser.readings(text, dialect):
            if reading.code == "reg":
                value = self._as_register(operand, hole, text, reading, strict)
            elif reading.code == "mem":
                value = self._as_memory(operand, letter, reading)
            else:
                value = self._as_constant(operand, hole, reading)
            if value and (not strict or self._accepts(operand, value)):
                return value
        is_word = (
            (letter or hole.computed) and text.isidentifier() and not self._parser.registers(text)
        )
        return self._guess(operand) if is_word and not operand.kinds & (REGISTER | MEMORY) else None

    def _as_register(
        self, operand: InsnOperand, hole: Hole, text: str, reading: Rtx, strict: bool
    ) -> Rtx | None:
        letter, (number, count) = hole.letter, reading.args
        if is_address(operand) and letter:
            return reading
        if not operand.kinds & REGISTER:
            part = hole.computed or (hole.enclosed and hole.letter)
            return Rtx("mem", operand.mode, (reading,)) if part and operand.kinds & MEMORY else None
        allowed = operand.registers is None or operand.registers >> number & 1
        if (
            not allowed
            and not hole.computed
            and (strict or text.isdigit() or not self._is_near(operand, number))
        ):
            return None
        if strict and not hole.computed and not self._parser.is_spelled(text, letter, operand.mode):
            return None
        register = self._parser.register(number, operand.mode)
        return register if register.args[1] >= count else Rtx("reg", operand.mode, reading.args)

    def _is_near(self, operand: InsnOperand, number: int) -> bool:
        """Whether a register's number is within 2 of an allowed number.

        This accepts a register such as the stack pointer, which is numbered next to the registers
        of a class but is not in the class.
        """
        return bool((operand.registers or 0) >> max(0, number - 2) & 0b11111)

    def _as_memory(self, operand: InsnOperand, letter: str, reading: Rtx) -> Rtx | None:
        if is_address(operand) or (letter == "a" and not operand.kinds & MEMORY):
            address: Rtx = reading.args[0]
            return address
        fits = operand.kinds & MEMORY and letter != "a"
        return self._memory(operand.mode, reading.args) if fits else None

    def _as_constant(self, operand: InsnOperand, hole: Hole, reading: Rtx) -> Rtx | None:
        if not operand.kinds & CONSTANT:
            part = hole.computed or (hole.enclosed and hole.letter)
            return Rtx("mem", operand.mode, (reading,)) if part and operand.kinds & MEMORY else None
        integral = operand.mode is None or _INTEGER_MODE.fullmatch(operand.mode)
        if reading.code != "const_int":
            fits = operand.kinds & OTHER_CONSTANT and (integral or reading.code == "const_double")
            return (
                Rtx(reading.code if integral else _OTHER_CONSTANT, operand.mode) if fits else None
            )
        if not integral or not operand.kinds & CONST_INT:
            # Treat the integer as a symbol or other constant: a disassembly prints symbols as
            # numbers.
            return Rtx(OneOf(SYMBOLIC) if integral else _OTHER_CONSTANT, operand.mode)
        letter = hole.letter
        value = -reading.args[0] if letter == "n" else reading.args[0]
        if hole.computed or letter not in (*_FAITHFUL, "n", *self._parser.syntax.letters):
            return const_int(None)
        bits = 8 * (mode_size(operand.mode) or 8)
        return const_int(value - (1 << bits) if value >> bits - 1 == 1 else value)

    def _accepts(self, operand: InsnOperand, value: Rtx) -> bool:
        """Whether the operand's predicate and constraint may allow the value."""
        if value.code == "reg" and operand.registers is not None:
            return True
        tests: list[tuple[Value, ...]] = []
        if operand.predicate:
            tests.append((operand.predicate, value, enumerator(f"{operand.mode or 'VOID'}mode")))
        if value.code != "reg" and not is_address(operand):
            tests.append((constraint_test(operand.constraint), value))
        for test in tests:
            passes, tested = self._passes(*test)
            self.tested.add(tested)
            if not passes:
                return False
        return True

    def _guess(self, operand: InsnOperand) -> Rtx:
        """The most specific rtx that can be inferred for an unprinted operand."""
        if operand.kind == "match_scratch" and "X" in operand.constraint:
            return Rtx("scratch")
        if operand.predicate in ("push_operand", "pop_operand"):
            step = "pre_dec" if operand.predicate == "push_operand" else "post_inc"
            return Rtx("mem", operand.mode, (self.stack(step),))
        if operand.kinds & REGISTER and (register := self._only_register(operand)):
            return register
        if operand.kinds == OTHER and (
            flags := self._port.tested_register(operand.predicate or "")
        ):
            return Rtx(SOME_OPERATOR, operand.mode, (self._parser.register(flags, None),))
        return of_kind(operand.kinds, operand.mode)

    def _only_register(self, operand: InsnOperand) -> Rtx | None:
        """The register that an unprinted operand must be, if there is just one."""
        parser, mask = self._parser, operand.registers
        if mask is None and operand.predicate and operand.kinds != ANY:
            mode, numbers = enumerator("VOIDmode"), []
            for number in parser.names:
                probe = Rtx("reg", operand.mode, (number, 1))
                if self._port.holds(operand.predicate, probe, mode) is not False:
                    numbers.append(number)
                    if len(numbers) > 1:
                        break
            mask = sum(1 << number for number in numbers)
        if mask and mask.bit_count() == 1:
            return parser.register(mask.bit_length() - 1, operand.mode)
        stacked = operand.registers if mask and mask.bit_count() <= _MOST_STACKED else None
        for name, count in parser.syntax.implicit.items():
            for register in parser.registers(name):
                if (stacked or 0) >> register.args[0] & 1:
                    return Rtx("reg", operand.mode, (register.args[0], count))
        return None


@lru_cache(maxsize=4096)
def _implied(implies: str | None) -> tuple[dict[int, Rtx], dict[int, Any], dict[int, int]]:
    """Parses `Template.implies`: the facts that hold whenever the template is printed.

    Returns three maps by operand number: integer values, operator codes and operand kinds.
    """
    facts = {int(key): value for key, value in json.loads(implies or "{}").items() if key != "type"}
    codes = {n: OneOf(x) if len(x) > 1 else x[0] for n, x in facts.items() if type(x) is list}
    kinds = {n: x["kinds"] for n, x in facts.items() if type(x) is dict}
    return {n: const_int(x) for n, x in facts.items() if type(x) is int}, codes, kinds


def implied_kinds(template: Template) -> Mapping[int, int]:
    return _implied(template.implies)[2]


def implied_types(template: Template) -> tuple[str, ...]:
    """The values of the ``type`` attribute for which a template is printed; empty means all."""
    return tuple(json.loads(template.implies).get("type", ())) if template.implies else ()


def implied_binding(template: Template) -> Binding:
    """The operands and operators that follow from the template alone."""
    operands, codes, _ = _implied(template.implies)
    return Binding(dict(operands), codes)


def _merged(earlier: Rtx | None, value: Rtx | None) -> Rtx:
    """One rtx for an operand that is printed in two pieces, such as a pair of registers."""
    if earlier is None or value is None:
        return earlier or value or Rtx(None)
    if earlier.code == value.code == "reg" and abs(earlier.args[0] - value.args[0]) < 16:
        return min(earlier, value, key=lambda register: register.args[0])
    if earlier.code == value.code == "mem":
        return Rtx("mem", earlier.mode, (Rtx("plus", None, (value.args[0], earlier.args[0])),))
    return earlier
