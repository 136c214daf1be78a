"""What the RTL of an insn does, if it is one of the plain things that a role can be."""

from collections.abc import Iterator
from typing import NamedTuple

from mddb.ingest.gcc.normalise.predicates import Predicates
from mddb.ingest.gcc.outline import constraint_of, number_of, predicate_of
from mddb.ingest.gcc.rtl import Rtx, Vector, walk
from mddb.records.instructions import Role
from mddb.records.operand_kinds import CONST_INT, CONSTANT, MEMORY, OTHER, OTHER_CONSTANT, REGISTER

INTEGER_MODES = ("SI", "DI", "HI", "QI")  # in the order in which they are tried as the word
FLOAT_MODES = ("SF", "DF")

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


class Action(NamedTuple):
    """``needs`` gives the kinds that operands must be, and ``value`` the operand that holds the
    result, or what is stored. ``operator`` is a ``match_operator`` with the code that it must be.
    ``extras`` counts what the insn does besides.
    """

    role: Role
    mode: str | None
    value: int | None
    needs: dict[int, int]
    extras: int = 0
    operator: tuple[int, str] | None = None
    with_remainder: bool = False


def actions(pattern: Vector, predicates: Predicates) -> Iterator[Action]:
    """A ``cond_exec`` or ``unspec`` does nothing plain."""
    if len(pattern) == 1 and pattern[0].code == "parallel":
        pattern = pattern[0].args[0]
    effects = [each for each in pattern if not _is_incidental(each)]
    if len(effects) > 2 or any(each.code != "set" for each in effects):
        return
    for effect in effects:
        others = [other.args[1].code for other in effects if other is not effect]
        for action in _of_set(effect.args[0], effect.args[1], predicates):
            if not others:
                yield action
            elif action.role == "div" and others[0] in _REMAINDERS:
                yield action._replace(with_remainder=True)
            elif others == ["compare"]:
                yield action._replace(extras=action.extras + 1)


def _is_incidental(effect: Rtx) -> bool:
    """A clobber of memory makes an insn a barrier, which is not incidental."""
    return effect.code == "use" or (effect.code == "clobber" and effect.args[0].code != "mem")


def _of_set(target: Rtx, source: Rtx, predicates: Predicates) -> Iterator[Action]:
    if target.code == "pc":
        yield from _branch(source)
    elif source.code == "ior" and target.code == "match_operand":
        yield from _packed_division(target, source)
    elif target.mode not in INTEGER_MODES and target.mode not in FLOAT_MODES:
        return
    elif source.code in ("match_operand", "mem"):
        yield from _transfer("fload" if target.mode in FLOAT_MODES else "load", target, source)
        if target.mode in INTEGER_MODES:
            yield from _transfer("store", source, target)
    elif target.code in ("match_operand", "reg"):
        yield from _arithmetic(target, source, predicates)


def _transfer(role: Role, register: Rtx, memory: Rtx) -> Iterator[Action]:
    if register.code != "match_operand" or register.mode != memory.mode:
        return
    value = number_of(register)
    if memory.code == "match_operand" and predicate_of(memory) not in _STACK_PREDICATES:
        yield Action(role, register.mode, value, {value: REGISTER, number_of(memory): MEMORY})
    elif memory.code == "mem" and _is_simple(memory.args[0], "plus"):
        yield Action(role, register.mode, value, {value: REGISTER}, extras=1)


def _is_simple(node: Rtx, *operators: str) -> bool:
    return all(each.code in _SIMPLE or each.code in operators for each in walk(node))


def _arithmetic(target: Rtx, source: Rtx, predicates: Predicates) -> Iterator[Action]:
    roles = _FLOAT_CODES if target.mode in FLOAT_MODES else _INTEGER_CODES
    chosen = source.code == "match_operator"
    if not chosen and source.code not in roles:
        return
    inputs = source.children()
    if len(inputs) != 2 or any(each.code not in ("match_operand", "match_dup") for each in inputs):
        return
    codes = predicates.accepted(predicate_of(source)).codes or () if chosen else (source.code,)
    value = number_of(target) if target.code == "match_operand" else None
    left, right = map(number_of, inputs)
    commutative = chosen and "%" in constraint_of(inputs[0])
    for code, role in roles.items():
        # Among shifts, `mult` is a shift by another name: that of addresses.
        if code not in codes or (code == "mult" and "ashift" in codes):
            continue
        if commutative and code not in _COMMUTATIVE:
            continue
        if value is not None or role in ("mul", "div"):
            needs = {right: REGISTER | CONST_INT if role == "shift" else REGISTER}
            needs |= {number: REGISTER for number in (value, left) if number is not None}
            operator = (number_of(source), code) if chosen else None
            yield Action(role, target.mode, value, needs, 0, operator)


def _packed_division(target: Rtx, source: Rtx) -> Iterator[Action]:
    """A register pair that gets the remainder in one half and the quotient in the other."""
    halves = {_under_shifts(half).code: _under_shifts(half) for half in source.children()}
    quotient = halves.get("div") or halves.get("udiv")
    if quotient is None or not halves.keys() & _REMAINDERS or target.mode not in _HALF_MODES:
        return
    numbers = [number_of(each) for each in walk(quotient) if each.code in _OPERANDS]
    needs = dict.fromkeys([number_of(target), *numbers], REGISTER)
    # An operand of another width than the half is a special case.
    extras = sum(each.code == "sign_extend" for each in walk(quotient))
    yield Action("div", _HALF_MODES[target.mode], number_of(target), needs, extras, None, True)


def _under_shifts(node: Rtx) -> Rtx:
    while node.code in ("ashift", "zero_extend", "truncate"):
        node = node.args[0]
    return node


def _branch(source: Rtx) -> Iterator[Action]:
    if source.code != "if_then_else":
        return
    test, *ways = source.children()
    codes = sorted(way.code for way in ways)
    if codes not in (["label_ref", "pc"], ["match_operand", "match_operand"]):
        return
    plain = all(_is_simple(each) and each.mode not in FLOAT_MODES for each in test.children())
    needs = dict.fromkeys(_operands(test), REGISTER | CONSTANT)
    needs |= {number: _LABEL for way in ways for number in _operands(way)}
    yield Action("branch", None, None, needs, extras=0 if plain else 1)


def _operands(node: Rtx) -> list[int]:
    return [number_of(each) for each in walk(node) if each.code == "match_operand"]
