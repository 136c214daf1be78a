"""Inspects and builds the trees of C or C++ tests, which `mddb.ingest.c_tests` parses.

Each node is an `Expr` whose ``value`` is its text, without comments or outer brackets.

=======================  =================================  =====================================
op                       name                               args
=======================  =================================  =====================================
and, ior, not                                               the operands of ``&&``, ``||``, ``!``
if_then_else                                                test, then, else
eq, ne, lt, le, gt, ge                                      left, right
const_int                                                   none; ``true`` is 1
c, for a call            the function: ``TII->isZeroIdiom``  a method's object, and the arguments
c, for a subscript       `SUBSCRIPT`                        array, index
c, for anything else                                        the names in it; none for a lone name
=======================  =================================  =====================================

The ``mode`` of a ``c`` node is its precedence: `OPERATION`, `LOOSE`, or None if it never needs
brackets.
"""

import re
from collections.abc import Iterator

from mddb.description.expr import Condition, Expr

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SUBSCRIPT = "[]"
# The mode of a tree whose outermost operator binds more tightly than ``&&``.
OPERATION = "operation"
# The mode of a tree that binds more loosely than ``&&``, or is no expression at all.
LOOSE = "loose"

_OPERAND_ARRAYS = ("operands", "recog_data.operand")
_PARTS_OF_THE_INSN = {"operands", "insn", "MI", "which_alternative", "recog_data"}

# The name of a fixed mode, such as SImode. Pmode and word_mode are variables, and do not match.
_MODE = re.compile(r"(?:E_)?([A-Z][A-Za-z0-9]*[A-Z0-9])mode")
_RTL_CODE = re.compile(
    r"PLUS|MINUS|MULT|U?DIV|U?MOD|NEG|ABS|AND|IOR|XOR|NOT|ASHIFT|[AL]SHIFTRT|ROTATE(?:RT)?"
    r"|[SU]MIN|[SU]MAX|(?:SIGN|ZERO)_EXTEND|EQ|NE|[GL][ET]U?"
)
_ENUMERATOR = re.compile(r"(?:([A-Z][A-Z0-9]*)_)?[A-Z0-9_]+")
# Names that look like enumerators but are macros, so that two of them can be equal.
_MACRO = re.compile(r"^TARGET_|_PER_|DEFAULT|(?:REGNUM|SIZE|BOUNDARY|MAX|MIN)$")


def word(text: str) -> Expr:
    """A name or a number."""
    return Expr("const_int" if text.removeprefix("-").isdecimal() else "c", value=text)


def call(function: str, *arguments: Expr) -> Expr:
    listed = ", ".join(each.value or "" for each in arguments)
    return Expr("c", function, f"{function} ({listed})", args=arguments)


def operand(number: int | str) -> Expr:
    return Expr("c", SUBSCRIPT, f"operands[{number}]", args=(word("operands"), word(str(number))))


def comparison(op: str, left: Expr, right: Expr) -> Expr:
    text = f"{bracketed(left)} {COMPARISONS[op]} {bracketed(right)}"
    return Expr(op, value=text, args=(left, right))


def as_test(tree: Expr) -> Condition:
    return Condition("match_test", value=tree.value, tree=tree)


def spelling(expr: Expr) -> str:
    """The text without whitespace. Two pieces of C with the same spelling count as equal."""
    return "".join((expr.value or "").split())


def is_primary(tree: Expr) -> bool:
    """Whether the tree can be the operand of any operator without brackets."""
    return tree.op == "const_int" or (tree.op == "c" and tree.mode is None)


def is_looser_than_and(tree: Expr) -> bool:
    return tree.op in ("ior", "if_then_else") or tree.mode == LOOSE


def bracketed(tree: Expr) -> str:
    """The tree's text, in brackets unless it is a primary expression."""
    return (tree.value or "") if is_primary(tree) else f"({tree.value})"


def called(tree: Expr) -> str | None:
    """The name of the function, if the tree is a call."""
    return tree.name if tree.op == "c" and tree.name != SUBSCRIPT else None


def operand_number(tree: Expr) -> int | None:
    """N, if the tree is ``operands[N]``."""
    if tree.name != SUBSCRIPT:
        return None
    array, index = tree.args
    is_operand = spelling(array) in _OPERAND_ARRAYS and index.op == "const_int"
    return int(index.value or 0) if is_operand else None


def is_about_the_insn(tree: Expr) -> bool:
    """Whether the tree reads the instruction, and not only options."""
    return not _PARTS_OF_THE_INSN.isdisjoint(_names(tree))


def _names(tree: Expr) -> Iterator[str | None]:
    if not tree.args:
        yield tree.value
    for part in tree.args:
        yield from _names(part)


def constant(tree: Expr) -> tuple[str, str] | None:
    """The family and name of a constant; None if the tree is not a constant.

    Constants with different names in one family are assumed to be unequal. The families are
    numbers, modes, RTL codes, and enumerators with the same prefix, such as ``TYPE_``.
    """
    text = tree.value or ""
    if tree.op == "const_int":
        return "number", text
    if tree.op != "c" or tree.args:
        return None
    if mode := _MODE.fullmatch(text):
        return "mode", mode[1]
    if _RTL_CODE.fullmatch(text):
        return "code", text
    named = _ENUMERATOR.fullmatch(text)
    return (named[1] or "", text) if named and not _MACRO.search(text) else None


def are_equal(first: Expr, second: Expr) -> bool | None:
    """Whether two trees have the same value; None if their text does not decide that."""
    one, other = constant(first), constant(second)
    # Do not compare enumerators by name. What looks like an enumerator may be a macro for a
    # variable, which can have any value.
    if one and other and one[0] == other[0] and one[0] in ("number", "mode", "code"):
        return one == other
    return True if spelling(first) == spelling(second) else None
