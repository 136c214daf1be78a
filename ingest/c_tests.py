"""Parses a C or C++ condition into the expression tree that `mddb.conditions.c_tree` describes."""

import re
from functools import lru_cache

from tree_sitter import Node

from mddb.conditions.c_tree import COMPARISONS, LOOSE, OPERATION, SUBSCRIPT, word
from mddb.description.expr import Condition, Expr
from mddb.ingest.gcc.c.rows import without_comments
from mddb.ingest.gcc.c.sources import children, operator_of, parse, parse_expression, text_of, walk

# Deeper subexpressions are left as leaves, which can be compared only by their text.
MAX_DEPTH = 20

_JUNCTIONS = {"&&": "and", "||": "ior"}
_COMPARISON_OPS = {sign: op for op, sign in COMPARISONS.items()}
_DECIMAL = re.compile(r"- ?[1-9][0-9]{0,17}|[1-9][0-9]{0,17}|0")
_PREFIXED = ("unary_expression", "pointer_expression")
_OPERATIONS = ("binary_expression", "update_expression", "sizeof_expression", *_PREFIXED)
_LOOSE = ("comma_expression", "assignment_expression", "conditional_expression")


@lru_cache(maxsize=2**16)
def parse_test(text: str) -> Condition:
    """The tree of a C condition. Text that is not one expression becomes a single leaf."""
    text = " ".join(without_comments(text).split())
    if text.isidentifier() and text not in ("true", "false"):
        return word(text)
    node = parse_expression(text)
    if node is None:
        return Expr("c", value=text, mode=LOOSE, args=_names(parse(text)))
    return _tree(node, 0)


def _tree(node: Node, depth: int) -> Expr:
    while node.type == "parenthesized_expression" or _is_cast_to_an_attribute(node):
        node = children(node)[-1]
    text = text_of(node)
    if node.type in ("true", "false"):
        return word("1" if node.type == "true" else "0")
    if _DECIMAL.fullmatch(text):
        return word(text.replace(" ", ""))
    if node.named_child_count == 0:
        return Expr("c", value=text)
    if depth < MAX_DEPTH and (parsed := _parts(node)):
        op, name, parts = parsed
        return Expr(op, name, text, args=tuple(_tree(part, depth + 1) for part in parts))
    return Expr("c", value=text, mode=_binding(node), args=_names(node))


def _parts(node: Node) -> tuple[str, str | None, list[Node]] | None:
    """The `Expr` op, name and operands for a node; None if the node is to be a leaf."""
    parts, sign = children(node), operator_of(node)
    if sign in _JUNCTIONS:
        return _JUNCTIONS[sign], None, _chain(node, sign)
    if sign in _COMPARISON_OPS:
        return _COMPARISON_OPS[sign], None, parts
    if sign == "!":
        return "not", None, parts
    if node.type == "conditional_expression" and len(parts) == 3:
        return "if_then_else", None, parts
    if node.type == "subscript_expression" and len(indices := children(parts[1])) == 1:
        return "c", SUBSCRIPT, [parts[0], *indices]
    if node.type == "call_expression" and _binding(node) is None:
        function, arguments = parts
        objects = children(function)[:1] if function.type == "field_expression" else []
        return "c", "".join(text_of(function).split()), [*objects, *children(arguments)]
    return None


def _chain(node: Node, sign: str) -> list[Node]:
    """The operands of ``a && b && c``, which tree-sitter nests to the left."""
    operands = []
    while operator_of(node) == sign:
        node, right = children(node)
        operands.append(right)
    return [node, *reversed(operands)]


def _binding(node: Node) -> str | None:
    """A node's precedence, which decides whether its text needs parentheses.

    The result is `LOOSE` for an operator of lower precedence than ``&&``, `OPERATION` for any other
    operator, and None for an expression that never needs parentheses, such as a call.
    """
    if node.type in _LOOSE or operator_of(node) == "||":
        return LOOSE
    # Without the declarations, tree-sitter may misparse `a < b || c > (d)` as a template call, and
    # `(a) - b` as a cast. Such a node gets the precedence of the operators that it may really hold.
    if node.type == "call_expression":
        return LOOSE if children(node)[0].type == "template_function" else None
    if node.type == "cast_expression":
        return OPERATION if text_of(children(node)[-1])[0] in "+-*&" else None
    return OPERATION if node.type in _OPERATIONS else None


def _is_cast_to_an_attribute(node: Node) -> bool:
    """Whether the node is a cast such as ``(enum attr_type) TYPE_ALU``."""
    if node.type != "cast_expression":
        return False
    return text_of(node.child_by_field_name("type")).removeprefix("enum ").startswith("attr_")


def _names(node: Node) -> tuple[Expr, ...]:
    names = (text_of(each) for each in walk(node) if each.type in ("identifier", "type_identifier"))
    return tuple(map(word, dict.fromkeys(names)))
