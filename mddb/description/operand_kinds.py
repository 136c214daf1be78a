"""What a GCC operand can be, and which kinds each of the predicates in recog.cc accepts.

An operand is always of exactly one kind. A set of kinds is a bit mask.
"""

from collections.abc import Iterator, Mapping
from itertools import product

REGISTER = 1
MEMORY = 2
CONST_INT = 4
OTHER_CONSTANT = 8
OTHER = 16  # an address, an operator or a parallel

CONSTANT = CONST_INT | OTHER_CONSTANT
ANY = REGISTER | MEMORY | CONSTANT | OTHER

# An operand's number, the kinds that it is limited to and, for an operator, its RTL code.
Narrowing = tuple[tuple[int, int, str | None], ...]

# Name to (always, possibly), as in `OperandType`, for an operand of an insn after register
# allocation and a test that asks for no mode. A symbolic constant is never "always": position-
# independent code may not accept it as an immediate.
BUILTIN_PREDICATES: dict[str, tuple[int, int]] = {
    "general_operand": (REGISTER | MEMORY | CONST_INT, REGISTER | MEMORY | CONSTANT),
    "address_operand": (0, ANY),
    "register_operand": (REGISTER, REGISTER),
    "pmode_register_operand": (0, REGISTER),
    "scratch_operand": (REGISTER, REGISTER | OTHER),
    "immediate_operand": (CONST_INT, CONSTANT),
    "const_int_operand": (CONST_INT, CONST_INT),
    "const_scalar_int_operand": (CONST_INT, CONSTANT),
    "const_double_operand": (0, CONST_INT | OTHER_CONSTANT),
    "nonimmediate_operand": (REGISTER | MEMORY, REGISTER | MEMORY),
    "nonmemory_operand": (REGISTER | CONST_INT, REGISTER | CONSTANT),
    "push_operand": (0, MEMORY),
    "pop_operand": (0, MEMORY),
    "memory_operand": (MEMORY, MEMORY),
    "indirect_operand": (0, MEMORY),
    "ordered_comparison_operator": (0, OTHER),
    "comparison_operator": (0, OTHER),
}


def kind_choices(
    options: Mapping[int, int], copies: Mapping[int, int] = {}
) -> Iterator[dict[int, int]]:
    """Each choice of register, constant or memory for the operands, registers first.

    ``options`` has each operand's kinds. One operand at most is in memory, unless more must be. An
    operand counts as many times as it has ``copies``: a shift by one is never ``add mem, mem``.
    """
    kinds = {n: [x for x in (REGISTER, CONSTANT, MEMORY) if x & own] for n, own in options.items()}
    numbers = [number for number, own in kinds.items() if own]
    most = max(1, sum(copies.get(n, 1) for n in numbers if kinds[n] == [MEMORY]))
    for choice in product(*map(kinds.__getitem__, numbers)):
        chosen = dict(zip(numbers, choice, strict=True))
        if sum(copies.get(n, 1) for n, kind in chosen.items() if kind == MEMORY) <= most:
            yield chosen
