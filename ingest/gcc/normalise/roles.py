"""Tells which alternatives of a port's insns play each role."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.ingest.gcc.expand.definitions import Definition
from mddb.ingest.gcc.normalise.constraints import Constraints
from mddb.ingest.gcc.normalise.predicates import Predicates
from mddb.ingest.gcc.normalise.roles_rtl import INTEGER_MODES, Action, actions
from mddb.ingest.plainest import SIZED_ROLES, Candidate, cast, plainest, registers_of
from mddb.records.instructions import Alternative, Instruction, RoleOperand, RoleUse
from mddb.records.operand_kinds import ANY, CONSTANT, MEMORY, OTHER, REGISTER

# The standard constraints, by the GCC manual: GENERAL_REGS, and memory with any usual address.
_GENERAL = frozenset("r")
_ANY_MEMORY = frozenset("mog")
_STEPPING_MEMORY = frozenset("<>")
_NEVER = ("0", "false")

_RegisterTest = Callable[[frozenset[str]], bool]


def with_roles(
    instructions: Sequence[Instruction],
    definitions: Iterable[Definition],
    predicates: Predicates,
    constraints: Constraints,
) -> list[Instruction]:
    """``definitions`` are those from which ``instructions`` were built, in the same order."""
    insns = (each for each in definitions if each.kind == "define_insn")
    applicants = [
        _Applicant(position, instruction, action, constraints)
        for position, (insn, instruction) in enumerate(zip(insns, instructions, strict=True))
        if insn.pattern and instruction.condition not in _NEVER
        for action in actions(insn.pattern, predicates)
    ]
    return cast(instructions, _winners(applicants))


def _winners(applicants: list["_Applicant"]) -> list[Candidate]:
    """The arithmetic comes first, because it shows which registers and mode are the usual ones."""

    def best(
        roles: Collection[str], test: _RegisterTest, modes: Collection[str | None] = ()
    ) -> list[Candidate]:
        return plainest(
            candidate
            for each in applicants
            if each.action.role in roles and (not modes or each.action.mode in modes)
            for candidate in each.candidates(test)
        )

    floats = best(("fadd", "fmul", "fdiv"), _anywhere)
    floating = registers_of(floats)
    adds = best(("alu",), _outside(floating - _GENERAL)) or best(("alu",), _anywhere)
    general = registers_of(adds) | _GENERAL
    word = adds[0].width if adds else INTEGER_MODES[0]
    # A quotient, and on some ports a product, is left in a special register.
    integer, sizes = _outside(floating - general), (word, "DI")
    return [
        *adds,
        *floats,
        *best(("load", "store", "shift", "branch"), _among(general), (word, None)),
        *(best(("mul",), _among(general), sizes) or best(("mul",), integer, sizes)),
        *best(("div",), integer, sizes),
        *(best(("fload",), _among(floating)) or best(("fload",), _among(general))),
    ]


def _anywhere(_: frozenset[str]) -> bool:
    return True


def _among(usual: frozenset[str]) -> _RegisterTest:
    """An operand without a constraint can be in any register."""
    return lambda names: not names or not usual.isdisjoint(names)


def _outside(foreign: frozenset[str]) -> _RegisterTest:
    return lambda names: not names or not names <= foreign


class _Oddness(NamedTuple):
    """What makes an alternative a special case of its insn, the worst first."""

    sequence: bool
    disparaged: bool
    special_address: bool
    maybe_constant: bool


class _Applicant(NamedTuple):
    """An insn whose RTL fits a role."""

    position: int
    insn: Instruction
    action: Action
    constraints: Constraints

    def candidates(self, test: _RegisterTest) -> Iterator[Candidate]:
        """Not an alternative whose operands an earlier one takes too: reload prefers that."""
        action = self.action
        form = (action.mode, action.with_remainder) if action.role in SIZED_ROLES else ()
        # Any mode can give `alu` its players; the best of them then sets the word.
        width = INTEGER_MODES.index(action.mode) if action.role == "alu" else 0
        earlier: list[tuple[frozenset[str], RoleUse]] = []
        for number in self._usual_alternatives(test):
            alternative = self.insn.alternatives[number]
            use, registers = _use(alternative, action), self._registers(alternative)
            if not any(names == registers and _covers(other, use) for names, other in earlier):
                earlier.append((registers, use))
                flaws = (_is_sequence(alternative), width, action.extras, self._is_one_way())
                yield Candidate(self.position, number, use, form, flaws, action.mode, registers)

    def _usual_alternatives(self, test: _RegisterTest) -> list[int]:
        oddness = {
            number: self._oddness(alternative)
            for number, alternative in enumerate(self.insn.alternatives)
            if _allows(alternative, self.action.needs)
            and not _is_disabled(alternative)
            and test(self._registers(alternative))
            and not any(names and names <= _STEPPING_MEMORY for names in self._memory(alternative))
        }
        least = min(oddness.values(), default=None)
        return [number for number, odd in oddness.items() if odd == least]

    def _oddness(self, alternative: Alternative) -> _Oddness:
        special = any(names.isdisjoint(_ANY_MEMORY) for names in self._memory(alternative))
        return _Oddness(
            _is_sequence(alternative),
            any("!" in each.constraint or "?" in each.constraint for each in alternative.choices),
            special,
            special and any(each.kinds & CONSTANT for each in alternative.choices),
        )

    def _memory(self, alternative: Alternative) -> Iterator[frozenset[str]]:
        for choice in alternative.choices:
            if self.action.needs.get(choice.number) == MEMORY:
                yield self.constraints.names(choice.constraint, MEMORY)

    def _registers(self, alternative: Alternative) -> frozenset[str]:
        """The register constraints of the value, or of the operand that it must match."""
        choices = {choice.number: choice for choice in alternative.choices}
        if self.action.value is None or self.action.value not in choices:
            return frozenset()
        choice = choices[self.action.value]
        if choice.same_as is not None:
            choice = choices.get(choice.same_as, choice)
        names = self.constraints.names(choice.constraint, REGISTER)
        return names | _GENERAL if "g" in names else names

    def _is_one_way(self) -> bool:
        """A port's real move goes both ways; other loads and stores are for special cases."""
        needs = self.action.needs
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
    """An iterator can give some of its copies an alternative that is never ``enabled``."""
    values = (each.value for each in alternative.settings if each.attribute == "enabled")
    return any(value.op.startswith("const_") and value.value in ("0", "no") for value in values)


def _covers(wider: RoleUse, narrower: RoleUse) -> bool:
    pairs = zip(wider.operands, narrower.operands, strict=True)
    return not any((own.kinds or 0) & ~(other.kinds or 0) for other, own in pairs)


def _is_sequence(alternative: Alternative) -> bool:
    """Whether it has to be split, or prints several instructions."""
    asm = alternative.asm or ""
    return asm == "#" or any(separator in asm for separator in ("\\;", "\\n", "\n"))


def _use(alternative: Alternative, action: Action) -> RoleUse:
    allowed = {choice.number: choice.kinds for choice in alternative.choices}
    written = action.value
    if action.role == "store":
        written = next((number for number in action.needs if number != action.value), None)
    operands = [
        RoleOperand(number, "def" if number == written else "use", kinds & allowed[number])
        for number, kinds in action.needs.items()
    ]
    if action.operator:
        operands.append(RoleOperand(action.operator[0], "use", OTHER, action.operator[1]))
    return RoleUse(action.role, tuple(sorted(operands)))
