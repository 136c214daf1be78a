"""Builds RTL for insns that have no registers assigned, and for dependences between two of them.

A user who gives an insn's name or role, rather than assembly, does not say which registers it
uses. Such an insn is *open*. Each of its operands gets an *open register*: a placeholder number
above all hard register numbers. A *join* makes one insn depend on another, usually by giving a def
and a use the same number.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import NamedTuple

from mddb.description.instructions import Alternative
from mddb.description.operand_kinds import (
    CONSTANT,
    MEMORY,
    OTHER,
    REGISTER,
    Narrowing,
    kind_choices,
)
from mddb.description.rtx import Rtx
from mddb.errors import QueryError
from mddb.port_c.rtl_library import CONSTANT_CODES
from mddb.port_c.rtlanal import effects, read, written
from mddb.recog.insns import DecodedInsn
from mddb.recog.port import InsnOperand, StoredPort, is_address
from mddb.recog.rtl import of_kind, substituted

# Operand N's open register is PRODUCER_BASE + N in a producer, and CONSUMER_BASE + N in a consumer.
PRODUCER_BASE, CONSUMER_BASE = 10_000, 20_000

_MOST_CHOICES = 256
_KIND_OF_CODE = {"reg": REGISTER, "mem": MEMORY} | dict.fromkeys(CONSTANT_CODES, CONSTANT)
_STACK_STEPS = {"push_operand": "pre_dec", "pop_operand": "post_inc"}

# Phrases that describe a join. Each key is a format string, and its value fills the braces, as in
# {"{} the stack": "through"}.
Traits = dict[str, str]


@dataclass(eq=False)
class OpenInsn:
    """An alternative of an insn, with a kind (register, memory or constant) for each operand.

    ``narrowing``: those kinds, and the RTL codes of any operators.
    ``shown``: the decoded line of assembly, or example line, from which the insn came, if any.
    ``is_line``: whether ``shown`` is the user's own line, whose real registers are kept.
    """

    port: StoredPort
    name: str
    alternative: Alternative
    narrowing: Narrowing
    shown: DecodedInsn | None = None
    is_line: bool = False
    _joins: dict["OpenInsn", list["InsnJoin"]] = field(default_factory=dict)
    _numbered: dict[tuple[int, ...], DecodedInsn] = field(default_factory=dict)

    @cached_property
    def facts(self) -> DecodedInsn:
        """The insn as a `DecodedInsn`. Its operands' registers are unknown unless ``is_line``."""
        return self.shown if self.shown and self.is_line else self._with_numbers({})

    @cached_property
    def outlines(self) -> tuple[Hashable, Hashable]:
        """Two cache keys that summarise the insn's use of registers and memory.

        The first key is for the insn as a producer, and includes the hard registers allowed for its
        results. The second is for the insn as a consumer, and treats all general registers alike.
        """
        insn = self.numbered(PRODUCER_BASE, {})
        results, addresses, uses = _results(insn), _in_addresses(insn), _uses(insn)
        masks = {
            n: self.allowed(n - PRODUCER_BASE) if _is_open(n) else 1 << n for n in results + uses
        }
        banks = {n: not masks[n] & self.port.general and masks[n] for n in uses}
        sets = [each.args for each in effects(insn.body) if each.code == "set"]
        shape = insn.rtx.code, insn.body.code, frozenset(tuple(map(_outlined, x)) for x in sets)
        stored, loaded = ([x[n].mode for x in sets if x[n].code == "mem"] for n in (0, 1))
        copied = [masks.get(source.args[0]) for _, source in sets if source.code == "reg"]
        reads = frozenset((banks[n], n in results, n in addresses) for n in uses)
        as_producer = (shape, *stored, frozenset(map(masks.get, results)), *copied)
        return as_producer, (shape, *loaded, reads)

    def shape(self, part: Rtx) -> Hashable:
        """A cache key for part of the `numbered` insn: its RTL and its allowed hard registers."""
        numbers = filter(_is_open, _numbers([*part.parts()]))
        return repr(part), *(self.allowed(number - PRODUCER_BASE) for number in numbers)

    def joins_to(self, consumer: "OpenInsn") -> list["InsnJoin"]:
        """The ways in which a consumer can depend on this insn, the simplest first."""
        if self.is_line and consumer.is_line:
            return [InsnJoin((self.facts, consumer.facts))]
        if consumer not in self._joins:
            self._joins[consumer] = _joins(self, consumer)
        return self._joins[consumer]

    def numbered(self, base: int, renamed: Mapping[int, int]) -> DecodedInsn:
        """The insn with register ``base + N`` in each operand N.

        ``renamed`` maps some of those register numbers to the numbers to use instead.
        """
        if self.is_line:
            return self.facts
        operands = self.facts.alternative.operands
        numbers = tuple(renamed.get(base + n, base + n) for n in operands)
        if numbers not in self._numbered:
            self._numbered[numbers] = self._with_numbers(dict(zip(operands, numbers, strict=True)))
        return self._numbered[numbers]

    def allowed(self, number: int) -> int:
        """A mask of the hard registers allowed for an operand, or for its address if in memory."""
        operand = self.facts.alternative.operands[number]
        in_register = self.facts.operands[number].code == "reg" and not is_address(operand)
        return (operand.registers if in_register else self.port.general) or -1

    def _with_numbers(self, numbers: Mapping[int, int]) -> DecodedInsn:
        alternative = self.port.alternative(self.alternative.id)
        kinds = {number: kind for number, kind, _ in self.narrowing}
        codes = {number: code for number, _, code in self.narrowing if code}
        shown = self.shown.operands if self.shown else {}
        operands = {}
        for number, operand in alternative.operands.items():
            if number in shown and shown[number].code == "const_int":
                operands[number] = shown[number]
            elif operand.kind in ("match_operand", "match_scratch"):
                register = numbers.get(operand.tied(number))
                operands[number] = self._operand(operand, kinds.get(number), register)
        body = substituted(alternative.pattern or Rtx(None), operands, codes, self._register)
        return DecodedInsn(self.port, alternative, body, operands)

    def _operand(self, operand: InsnOperand, kind: int | None, number: int | None) -> Rtx:
        base = Rtx("reg", None, (number, 1))
        if step := _STACK_STEPS.get(operand.predicate or ""):
            stack = self._register("STACK_POINTER_REGNUM", None)
            return Rtx("mem", operand.mode, (Rtx(step, None, (stack,)),))
        if kind == MEMORY:
            return Rtx("mem", operand.mode, (base if number is not None else Rtx(None),))
        if is_address(operand):
            return base if number is not None else Rtx(None)
        if kind == REGISTER or (operand.predicate and not kind and operand.kinds & REGISTER):
            return Rtx("reg", operand.mode, (number, 1))
        if operand.kind == "match_scratch":
            return Rtx("scratch")
        return of_kind(operand.kinds & CONSTANT or CONSTANT, operand.mode)

    def _register(self, number: object, mode: str | None) -> Rtx:
        return Rtx("reg", mode, (self.port.constant(number) if type(number) is str else number, 1))


def shown_narrowing(insn: DecodedInsn) -> Narrowing:
    """The kinds of a decoded insn's operands, and the RTL codes of its operators."""
    narrowing: list[tuple[int, int, str | None]] = []
    for number, operand in insn.operands.items():
        declared = insn.alternative.operands.get(number)
        codes = getattr(operand.code, "options", [operand.code])
        kinds = {_KIND_OF_CODE.get(code) for code in codes}
        if declared and declared.kind == "match_operator" and type(operand.code) is str:
            narrowing.append((number, _KIND_OF_CODE.get(operand.code, OTHER), operand.code))
        elif declared and len(kinds) == 1 and (kind := kinds.pop()) and not is_address(declared):
            narrowing.append((number, kind, None))
    return tuple(narrowing)


def narrowings(alternative: Alternative, given: Narrowing) -> Iterator[Narrowing]:
    """Each combination of operand kinds (register, constant or memory) that ``given`` allows."""
    limits = {number: kinds for number, kinds, _ in given}
    options: dict[int, int] = {}
    ties: dict[int, int] = {}
    for number, constraint, kinds, same_as in alternative.choices:
        kinds = kinds & limits.get(number, kinds) or kinds
        if not kinds & OTHER or (constraint and not {"p", "X"} & {*constraint}):
            tied = ties[number] = number if same_as is None else same_as
            options[tied] = options.get(tied, kinds) & kinds or kinds
    operators = tuple(each for each in given if each[2])
    for count, chosen in enumerate(kind_choices(options)):
        if count == _MOST_CHOICES:
            raise QueryError(
                f"an insn's operands have more than {_MOST_CHOICES} combinations of kinds, which is"
                " too many to run the cost hook on; give lines of assembly"
            )
        yield (*((n, chosen[tied], None) for n, tied in ties.items() if tied in chosen), *operators)


class InsnJoin(NamedTuple):
    """A producer, and a consumer that depends on it.

    ``allowed`` maps each open register to a mask of the hard registers that it can be.
    """

    insns: tuple[DecodedInsn, DecodedInsn]
    traits: Traits = {}  # noqa: RUF012
    allowed: Mapping[int, int] = {}


def _joins(first: OpenInsn, second: OpenInsn) -> list[InsnJoin]:
    """The ways to join two insns: through a register that both allow, or else through memory.

    If neither is possible, constraints are ignored, since the user has asked about a dependence.
    """
    producer, consumer = first.numbered(PRODUCER_BASE, {}), second.numbered(CONSUMER_BASE, {})
    allowed = {
        base + number: insn.allowed(number)
        for insn, base in ((first, PRODUCER_BASE), (second, CONSUMER_BASE))
        for number in insn.facts.operands.keys() & insn.facts.alternative.operands.keys()
    }
    ways = list(_through_registers(producer, consumer, allowed))
    ways = ways or list(_through_memory(producer, consumer))
    ways = ways or list(_through_registers(producer, consumer, None))
    joins = []
    for renamed, traits in ways:
        masks = dict(allowed)
        for old, new in renamed.items():
            masks[new] = masks.get(new, -1) & allowed[old] or allowed[old]
        insns = first.numbered(PRODUCER_BASE, renamed), second.numbered(CONSUMER_BASE, renamed)
        joins.append(InsnJoin(insns, traits, masks))
    return joins or [InsnJoin((producer, consumer), {}, allowed)]


_Way = tuple[dict[int, int], Traits]


def _through_registers(
    producer: DecodedInsn, consumer: DecodedInsn, allowed: Mapping[int, int] | None
) -> Iterator[_Way]:
    """The renamings that put a def and a use in the same register.

    ``allowed`` maps each open register to a mask of hard registers. If None, masks are not checked.
    """

    def fit(left: int, right: int) -> bool:
        if not (_is_open(left) or _is_open(right)):
            return left == right
        if allowed is None:
            return True
        ours, theirs = (allowed[n] if _is_open(n) else 1 << n for n in (left, right))
        return bool(ours & theirs)

    addresses, results = _in_addresses(consumer), _results(consumer)
    uses = sorted(_uses(consumer), key=lambda n: (n in addresses, n in results))
    for defined, used in product(_results(producer), uses):
        if fit(defined, used):
            joined, other = sorted((defined, used))
            renamed = {other: joined} if other != joined else {}
            traits = {
                "{} the address": "into" if used in addresses else "not into",
                "the consumer {} the register": "overwrites" if used in results else "keeps",
                "into {}": _described(used, consumer.port),
                "from {}": _described(defined, producer.port),
            }
            yield renamed, traits
            free = (n for n in results if _is_open(n) and n not in uses and fit(n, joined))
            for result in islice(free, 0 if used in results else 1):
                overwrites = {"the consumer {} the register": "overwrites"}
                yield renamed | {result: joined}, traits | overwrites


def _through_memory(producer: DecodedInsn, consumer: DecodedInsn) -> Iterator[_Way]:
    """The renamings that give a store and a load the same address, on or off the stack."""
    targets = (each.args[0] for each in effects(producer.body) if each.code == "set")
    stored = _numbers([part for x in targets if x.code == "mem" for part in x.parts()])
    sources = (each.args[1] for each in effects(consumer.body) if each.code == "set")
    memory = (part for source in sources for part in source.parts() if part.code == "mem")
    loaded = _numbers([part for each in memory for part in each.parts()])
    stack = producer.port.constant("STACK_POINTER_REGNUM")
    if stored and loaded and _is_open(stored[0]) and _is_open(loaded[0]):
        yield {loaded[0]: stored[0]}, {"{} the stack": "not through"}
        if stack is not None:
            yield {loaded[0]: stack, stored[0]: stack}, {"{} the stack": "through"}


def _outlined(part: Rtx) -> Hashable:
    """A cache key for the source or destination of a ``set``.

    It holds the RTL code if that is ``reg`` or ``mem``, and whether the mode is floating-point.
    """
    return part.code in ("reg", "mem") and part.code, (part.mode or "").endswith("F")


def _is_open(number: int) -> bool:
    return number >= PRODUCER_BASE


def _numbers(parts: list[Rtx]) -> list[int]:
    registers = (each.args[0] for each in parts if each.code == "reg")
    return list(dict.fromkeys(number for number in registers if type(number) is int))


@lru_cache(maxsize=4096)
def _results(insn: DecodedInsn) -> list[int]:
    """The registers that are set or auto-incremented. Clobbered registers are not results."""
    parts = [each for each in effects(insn.body) if each.code == "set"]
    return _numbers([register for each in parts for register in written(each)])


@lru_cache(maxsize=4096)
def _uses(insn: DecodedInsn) -> list[int]:
    return _numbers(read(insn.body))


@lru_cache(maxsize=4096)
def _in_addresses(insn: DecodedInsn) -> list[int]:
    declared = insn.alternative.operands
    addresses = [each for each in insn.body.parts() if each.code == "mem"]
    addresses += (x for n, x in insn.operands.items() if n in declared and is_address(declared[n]))
    return _numbers([part for each in addresses for part in each.parts()])


def _described(number: int, port: StoredPort) -> str:
    return f"operand {number % PRODUCER_BASE}" if _is_open(number) else port.register_name(number)
