"""The kinds of GCC operand, and the kinds that each predicate in recog.cc accepts.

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

# Limits on an insn's operands. Each is (operand number, mask of allowed kinds, RTL code). The code
# is None unless the operand is an operator.
Narrowing = tuple[tuple[int, int, str | None], ...]

# For each predicate, two masks: the kinds that it always accepts, and the kinds that it may accept.
# They assume that registers are allocated and that the test has no mode. Symbolic constants are
# never in the first mask, since position-independent code may reject them as immediates.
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

    ``options`` has each operand's allowed kinds. At most one operand is put in memory, unless
    several can only be in memory. ``copies`` says how often the template prints each operand. An
    operand printed twice counts as two towards that limit, so %0 in ``add %0,%0`` is not put in
    memory.
    """
    kinds = {
        n: [x for x in (REGISTER, CONSTANT, MEMORY) if x & allowed]
        for n, allowed in options.items()
    }
    numbers = [number for number, allowed in kinds.items() if allowed]
    most = max(1, sum(copies.get(n, 1) for n in numbers if kinds[n] == [MEMORY]))
    for choice in product(*map(kinds.__getitem__, numbers)):
        chosen = dict(zip(numbers, choice, strict=True))
        if sum(copies.get(n, 1) for n, kind in chosen.items() if kind == MEMORY) <= most:
            yield chosen
