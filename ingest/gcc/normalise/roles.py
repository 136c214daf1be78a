"""Chooses the insn alternatives for each role, such as ``load``, by examining each insn's RTL."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.description.instructions import Alternative, Instruction, Role, RoleOperand, RoleUse
from mddb.description.operand_kinds import (
    ANY,
    CONST_INT,
    CONSTANT,
    MEMORY,
    OTHER,
    OTHER_CONSTANT,
    REGISTER,
)
from mddb.description.rtx import Rtx, Vector
from mddb.ingest.gcc.expand.definitions import Definition
from mddb.ingest.gcc.normalise.operand_types import Constraints, Predicates
from mddb.ingest.gcc.outline import constraint_of, number_of, predicate_of
from mddb.ingest.plainest import SIZED_ROLES, RoleCandidate, assign_roles, plainest, registers_of

_INTEGER_MODES = ("SI", "DI", "HI", "QI")  # the likeliest word mode first
_FLOAT_MODES = ("SF", "DF")

_INTEGER_CODES: dict[str, Role] = {
    "plus": "alu",
    "ashift": "shift",
    "mult": "mul",
    "div": "div",
    "udiv": "div",
}
_FLOAT_CODES: dict[str, Role] = {"plus": "fadd", "mult": "fmul", "div": "fdiv"}
_COMMUTATIVE = ("plus", "mult")
_LABEL = OTHER | OTHER_CONSTANT
_REMAINDERS = ("mod", "umod")
_HALF_MODES: dict[str | None, str] = {"TI": "DI", "DI": "SI"}
_OPERANDS = ("match_operand", "match_dup")
_STACK_PREDICATES = ("push_operand", "pop_operand")
_SIMPLE = frozenset({"match_operand", "match_dup", "reg", "cc0", "const_int"})


class _Operation(NamedTuple):
    """An RTL operation in an insn that matches a role.

    ``value``: the number of the operand that holds the result, or the value that is stored.
    ``needs``: maps an operand's number to a mask of kinds, such as REGISTER or MEMORY. The operand
        must allow at least one of those kinds.
    ``extras``: a penalty, which counts the insn's other effects and complications.
    ``operator``: the number of a ``match_operator``, and the RTL code that it must have.
    ``with_remainder``: whether a division also computes the remainder.
    """

    role: Role
    mode: str | None
    value: int | None
    needs: dict[int, int]
    extras: int = 0
    operator: tuple[int, str] | None = None
    with_remainder: bool = False


def _operations(pattern: Vector, predicates: Predicates) -> Iterator[_Operation]:
    """The operations in a pattern that match a role. A ``cond_exec`` or ``unspec`` never does."""
    if len(pattern) == 1 and pattern[0].code == "match_parallel":
        # Penalise a match_parallel, since it may have more effects than it lists. Skip one that
        # lists a `use`, since that is a call.
        written = pattern[0].args[-1]
        if all(each.code != "use" for each in written):
            for operation in _operations(written, predicates):
                yield operation._replace(extras=operation.extras + 1)
    if len(pattern) == 1 and pattern[0].code == "parallel":
        pattern = pattern[0].args[0]
    effects = [each for each in pattern if not _is_incidental(each)]
    if len(effects) > 2 or any(each.code != "set" for each in effects):
        return
    for effect in effects:
        others = [other.args[1].code for other in effects if other is not effect]
        for operation in _of_set(effect.args[0], effect.args[1], predicates):
            if not others:
                yield operation
            elif operation.role == "div" and others[0] in _REMAINDERS:
                yield operation._replace(with_remainder=True)
            elif others == ["compare"]:
                yield operation._replace(extras=operation.extras + 1)


def _is_incidental(effect: Rtx) -> bool:
    """Whether the effect is a ``use``, or a ``clobber`` of anything but memory."""
    code: str = effect.code
    return code == "use" or (code == "clobber" and effect.args[0].code != "mem")


def _of_set(target: Rtx, source: Rtx, predicates: Predicates) -> Iterator[_Operation]:
    if target.code == "pc":
        yield from _branch(source)
    elif source.code == "ior" and target.code == "match_operand":
        yield from _packed_division(target, source)
    elif target.mode not in _INTEGER_MODES and target.mode not in _FLOAT_MODES:
        return
    elif source.code in ("match_operand", "mem"):
        yield from _transfer("fload" if target.mode in _FLOAT_MODES else "load", target, source)
        if target.mode in _INTEGER_MODES:
            yield from _transfer("store", source, target)
    elif target.code in ("match_operand", "reg"):
        yield from _arithmetic(target, source, predicates)


def _transfer(role: Role, register: Rtx, memory: Rtx) -> Iterator[_Operation]:
    """The load or store, if a ``set`` moves a value between a register and memory."""
    if register.code != "match_operand" or register.mode != memory.mode:
        return
    value = number_of(register)
    if memory.code == "match_operand" and predicate_of(memory) not in _STACK_PREDICATES:
        yield _Operation(role, register.mode, value, {value: REGISTER, number_of(memory): MEMORY})
    elif memory.code == "mem" and _is_simple(memory.args[0], "plus"):
        yield _Operation(role, register.mode, value, {value: REGISTER}, extras=1)


def _is_simple(node: Rtx, *operators: str) -> bool:
    return all(each.code in _SIMPLE or each.code in operators for each in node.parts())


def _arithmetic(target: Rtx, source: Rtx, predicates: Predicates) -> Iterator[_Operation]:
    roles = _FLOAT_CODES if target.mode in _FLOAT_MODES else _INTEGER_CODES
    is_operator = source.code == "match_operator"
    if not is_operator and source.code not in roles:
        return
    inputs = source.children()
    if len(inputs) != 2 or any(each.code not in ("match_operand", "match_dup") for each in inputs):
        return
    codes = predicates.accepted(predicate_of(source)).codes or () if is_operator else (source.code,)
    value = number_of(target) if target.code == "match_operand" else None
    left, right = map(number_of, inputs)
    commutative = is_operator and "%" in constraint_of(inputs[0])
    for code, role in roles.items():
        # Skip `mult` if the operator also allows `ashift`: it is then a shift written as a multiply
        # by a power of two, as in an address.
        if code not in codes or (code == "mult" and "ashift" in codes):
            continue
        if commutative and code not in _COMMUTATIVE:
            continue
        if value is not None or role in ("mul", "div"):
            needs = {right: REGISTER | CONST_INT if role == "shift" else REGISTER}
            needs |= {number: REGISTER for number in (value, left) if number is not None}
            operator = (number_of(source), code) if is_operator else None
            yield _Operation(role, target.mode, value, needs, 0, operator)


def _packed_division(target: Rtx, source: Rtx) -> Iterator[_Operation]:
    """The division, if a double-width register gets the quotient and remainder in its halves."""
    halves = {_under_shifts(half).code: _under_shifts(half) for half in source.children()}
    quotient = halves.get("div") or halves.get("udiv")
    if quotient is None or not halves.keys() & _REMAINDERS or target.mode not in _HALF_MODES:
        return
    numbers = [number_of(each) for each in quotient.parts() if each.code in _OPERANDS]
    needs = dict.fromkeys([number_of(target), *numbers], REGISTER)
    # Penalise a division whose operands are sign-extended.
    extras = sum(each.code == "sign_extend" for each in quotient.parts())
    yield _Operation("div", _HALF_MODES[target.mode], number_of(target), needs, extras, None, True)


def _under_shifts(node: Rtx) -> Rtx:
    while node.code in ("ashift", "zero_extend", "truncate"):
        node = node.args[0]
    return node


def _branch(source: Rtx) -> Iterator[_Operation]:
    if source.code != "if_then_else":
        return
    test, *ways = source.children()
    codes = sorted(way.code for way in ways)
    if codes not in (["label_ref", "pc"], ["match_operand", "match_operand"]):
        return
    plain = all(_is_simple(each) and each.mode not in _FLOAT_MODES for each in test.children())
    needs = dict.fromkeys(_operands(test), REGISTER | CONSTANT)
    needs |= {number: _LABEL for way in ways for number in _operands(way)}
    yield _Operation("branch", None, None, needs, extras=0 if plain else 1)


def _operands(node: Rtx) -> list[int]:
    return [number_of(each) for each in node.parts() if each.code == "match_operand"]


# GCC's standard constraints for general registers, ordinary memory and auto-increment memory.
_GENERAL = frozenset("r")
_ANY_MEMORY = frozenset("mog")
_AUTO_INCREMENT_MEMORY = frozenset("<>")
_NEVER = ("0", "false")

_RegisterTest = Callable[[frozenset[str]], bool]


def with_roles(
    instructions: Sequence[Instruction],
    definitions: Iterable[Definition],
    predicates: Predicates,
    constraints: Constraints,
    c_prints_sequence: Callable[[int, int], bool],
) -> list[Instruction]:
    """The instructions with their roles filled in.

    The ``define_insn``s among ``definitions`` correspond to ``instructions``, in the same order.
    ``c_prints_sequence(instruction, alternative)`` takes two indexes, and says whether that
    alternative's C code prints several instructions.
    """
    sequences: set[tuple[int, int]] = set()
    insns = (each for each in definitions if each.kind == "define_insn")
    fits = [
        _Fit(position, instruction, operation, constraints, sequences)
        for position, (insn, instruction) in enumerate(zip(insns, instructions, strict=True))
        if insn.pattern and instruction.condition not in _NEVER
        for operation in _operations(insn.pattern, predicates)
    ]
    # Running output code is slow, so run it only for the winners. If a winner turns out to print
    # several instructions, penalise it and choose again.
    while True:
        winners = _plainest_of_each_role(fits)
        unchecked = {(each.instruction, each.alternative) for each in winners} - sequences
        if not (found := {each for each in sorted(unchecked) if c_prints_sequence(*each)}):
            return assign_roles(instructions, winners)
        sequences |= found


def _plainest_of_each_role(fits: list["_Fit"]) -> list[RoleCandidate]:
    """The best candidates for each role.

    Adds are chosen first, since their constraints show which registers are the general ones.
    """

    def best(
        roles: Collection[str], test: _RegisterTest, modes: Collection[str | None] = ()
    ) -> list[RoleCandidate]:
        return plainest(
            candidate
            for each in fits
            if each.operation.role in roles and (not modes or each.operation.mode in modes)
            for candidate in each.candidates(test)
        )

    def preferring(
        role: Role, tests: Iterable[_RegisterTest], modes: Collection[str | None] = ()
    ) -> list[RoleCandidate]:
        """The best candidates that pass a register test, trying the ``tests`` in order.

        If no candidate passes any test, the result is the best of all the candidates.
        """
        return next(filter(None, (best((role,), test, modes) for test in (*tests, _anywhere))), [])

    floats = best(("fadd", "fmul", "fdiv"), _anywhere)
    floating = registers_of(floats)
    adds = preferring("alu", [_outside(floating - _GENERAL)])
    general = registers_of(adds) | _GENERAL
    word = adds[0].width if adds else _INTEGER_MODES[0]
    usual, integer = _among(general), _outside(floating - general)
    return [
        *adds,
        *floats,
        *preferring("load", [usual, integer], [word]),
        *preferring("store", [usual, integer], [word]),
        *preferring("shift", [usual, integer], [word]),
        *preferring("branch", []),
        *preferring("mul", [usual, integer], [word, "DI"]),
        # Do not prefer general registers here, since a quotient is often left in a special one.
        *preferring("div", [integer], [word, "DI"]),
        *preferring("fload", [_among(floating), usual]),
    ]


def _anywhere(_: frozenset[str]) -> bool:
    return True


def _among(usual: frozenset[str]) -> _RegisterTest:
    """A test that an operand has one of the ``usual`` constraints, or no constraint."""
    return lambda names: not names or not usual.isdisjoint(names)


def _outside(foreign: frozenset[str]) -> _RegisterTest:
    """A test that an operand has a constraint not in ``foreign``, or no constraint."""
    return lambda names: not names or not names <= foreign


class _SpecialCase(NamedTuple):
    """The drawbacks of an alternative, most important first. The lowest tuple is preferred.

    ``sequence``: it has to be split, or prints several instructions.
    ``disparaged``: a constraint has ``?`` or ``!``.
    ``special_address``: its memory operand has none of the constraints ``m``, ``o`` and ``g``.
    ``maybe_constant``: it has a special address, and some operand may be a constant.
    """

    sequence: bool
    disparaged: bool
    special_address: bool
    maybe_constant: bool


class _Fit(NamedTuple):
    """An insn whose RTL matches a role.

    ``sequences`` lists the alternatives whose C code prints several instructions. Each is a pair
    (instruction index, alternative index).
    """

    position: int
    insn: Instruction
    operation: _Operation
    constraints: Constraints
    sequences: set[tuple[int, int]]

    def candidates(self, test: _RegisterTest) -> Iterator[RoleCandidate]:
        """A candidate for each alternative that could have the role.

        An alternative is skipped if an earlier one has the same register constraints, and allows
        all the same kinds of operand.
        """
        operation = self.operation
        is_sized = operation.role in SIZED_ROLES
        category = (operation.mode, operation.with_remainder) if is_sized else ()
        # An add of any integer mode can be `alu`. The winner's mode is taken as the word mode.
        width = _INTEGER_MODES.index(operation.mode) if operation.role == "alu" else 0
        earlier: list[tuple[frozenset[str], RoleUse]] = []
        for number in self._usual_alternatives(test):
            alternative = self.insn.alternatives[number]
            use, registers = _use(alternative, operation), self._registers(alternative)
            if not any(names == registers and _covers(other, use) for names, other in earlier):
                earlier.append((registers, use))
                penalties = (self._is_sequence(number), width, operation.extras, self._is_one_way())
                yield RoleCandidate(
                    self.position, number, use, category, penalties, operation.mode, registers
                )

    def _usual_alternatives(self, test: _RegisterTest) -> list[int]:
        special_cases = {
            number: self._special_case(number)
            for number, alternative in enumerate(self.insn.alternatives)
            if _allows(alternative, self.operation.needs)
            and not _is_disabled(alternative)
            and test(self._registers(alternative))
            and not any(
                names and names <= _AUTO_INCREMENT_MEMORY for names in self._memory(alternative)
            )
        }
        least = min(special_cases.values(), default=None)
        return [number for number, case in special_cases.items() if case == least]

    def _is_sequence(self, number: int) -> bool:
        """Whether the alternative has to be split, or prints several instructions."""
        asm = self.insn.alternatives[number].asm or ""
        is_written_out = asm == "#" or any(each in asm for each in ("\\;", "\\n", "\n"))
        return is_written_out or (self.position, number) in self.sequences

    def _special_case(self, number: int) -> _SpecialCase:
        alternative = self.insn.alternatives[number]
        special = any(names.isdisjoint(_ANY_MEMORY) for names in self._memory(alternative))
        return _SpecialCase(
            self._is_sequence(number),
            any("!" in each.constraint or "?" in each.constraint for each in alternative.choices),
            special,
            special and any(each.kinds & CONSTANT for each in alternative.choices),
        )

    def _memory(self, alternative: Alternative) -> Iterator[frozenset[str]]:
        for choice in alternative.choices:
            if self.operation.needs.get(choice.number) == MEMORY:
                yield self.constraints.names(choice.constraint, MEMORY)

    def _registers(self, alternative: Alternative) -> frozenset[str]:
        """The register constraints of the operand that holds the result or the stored value.

        For a matching constraint such as ``0``, they are those of the matched operand.
        """
        choices = {choice.number: choice for choice in alternative.choices}
        if self.operation.value is None or self.operation.value not in choices:
            return frozenset()
        choice = choices[self.operation.value]
        if choice.same_as is not None:
            choice = choices.get(choice.same_as, choice)
        names = self.constraints.names(choice.constraint, REGISTER)
        return names | _GENERAL if "g" in names else names

    def _is_one_way(self) -> bool:
        """Whether the insn can load but not store, or the reverse. A port's main move does both."""
        needs = self.operation.needs
        if MEMORY not in needs.values():
            return False
        backwards = dict(zip(needs, reversed(needs.values()), strict=True))
        return not any(_allows(alternative, backwards) for alternative in self.insn.alternatives)


def _allows(alternative: Alternative, needs: dict[int, int]) -> bool:
    choices = {choice.number: choice for choice in alternative.choices}
    for number, kinds in needs.items():
        choice = choices.get(number)
        if choice is None or not choice.kinds & kinds:
            return False
        if choice.same_as is not None and not kinds & needs.get(choice.same_as, ANY):
            return False
    return True


def _is_disabled(alternative: Alternative) -> bool:
    """Whether the alternative sets ``enabled`` to a constant that is false."""
    values = (each.value for each in alternative.settings if each.attribute == "enabled")
    return any(value.op.startswith("const_") and value.value in ("0", "no") for value in values)


def _covers(wider: RoleUse, narrower: RoleUse) -> bool:
    """Whether ``wider`` allows every operand kind that ``narrower`` allows."""
    pairs = zip(wider.operands, narrower.operands, strict=True)
    return not any((narrow.kinds or 0) & ~(wide.kinds or 0) for wide, narrow in pairs)


def _use(alternative: Alternative, operation: _Operation) -> RoleUse:
    allowed = {choice.number: choice.kinds for choice in alternative.choices}
    written = operation.value
    if operation.role == "store":
        written = next((number for number in operation.needs if number != operation.value), None)
    operands = [
        RoleOperand(number, "def" if number == written else "use", kinds & allowed[number])
        for number, kinds in operation.needs.items()
    ]
    if operation.operator:
        operands.append(RoleOperand(operation.operator[0], "use", OTHER, operation.operator[1]))
    return RoleUse(operation.role, tuple(sorted(operands)))
