"""Expressions: conditions and the values of attributes."""

from __future__ import annotations

from typing import NamedTuple


class Expr(NamedTuple):
    """A condition or an attribute value, in the vocabulary of GCC's RTL for both compilers.

    ===========================  ==============  ==============  ==========================
    op                           name            value           args
    ===========================  ==============  ==============  ==========================
    and, ior, not                                                the tests, any number
    eq_attr                      attribute       ``a,b``, ``!a``
    match_test                   label, if any   C or C++ text   LLVM: see `mddb.description.mc`
    match_operand                predicate       operand number
    match_code                   path, if any    ``reg,mem``
    const_int, const_string                      the constant
    symbol_ref                                   C text
    attr                         attribute
    if_then_else                                                 test, then, else
    cond                                                         test, value, ..., default
    any other RTL code                           its atom        its operands
    ===========================  ==============  ==============  ==========================

    Comma lists contain no spaces. An LLVM opcode test is ``eq_attr`` on ``opcode``. The label of an
    LLVM ``match_test`` is the name of its predicate record. An LLVM predicate that tests opcodes
    becomes an ``ior``. That node also has the label and C++ text of a ``match_test``, which are
    used when the opcode is unknown.

    ``tree`` is the parse tree of a node's C or C++ text; see `mddb.conditions.c_tree`. It is set
    only on nodes that have been stored.
    """

    op: str
    name: str | None = None
    value: str | None = None
    mode: str | None = None
    args: tuple[Expr, ...] = ()
    tree: Expr | None = None


# An expression that is true or false: ``and``, ``ior`` and ``not`` over tests. Build and evaluate
# one with `mddb.conditions.logic`.
Condition = Expr

ALWAYS = Condition("and")
NEVER = Condition("ior")


def listed_values(test: Expr) -> list[str]:
    """The values that an ``eq_attr`` lists, whether or not it negates them."""
    return (test.value or "").removeprefix("!").split(",")


def is_negated(test: Expr) -> bool:
    return (test.value or "").startswith("!")
