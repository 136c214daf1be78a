"""Finds the attributes and operand tests in parsed C, and writes RTL expressions as C."""

from collections.abc import Iterator
from functools import lru_cache

from mddb.conditions import c_tree
from mddb.conditions.c_tree import call, word
from mddb.description import operand_kinds
from mddb.description.expr import Expr

C_TEXT = ("match_test", "symbol_ref")
KIND_MACROS = {
    "MEM_P": operand_kinds.MEMORY,
    "REG_P": operand_kinds.REGISTER,
    "CONST_INT_P": operand_kinds.CONST_INT,
    "CONSTANT_P": operand_kinds.CONSTANT,
}
_OPERATORS = {
    "plus": "+",
    "minus": "-",
    "mult": "*",
    "div": "/",
    "mod": "%",
    "and": "&",
    "ior": "|",
    "xor": "^",
    "ashift": "<<",
    "ashiftrt": ">>",
}


def walk(expr: Expr) -> Iterator[Expr]:
    """Every part of an expression, from left to right. C text is first converted by `in_rtl`."""
    pending = [expr]
    while pending:
        part = pending.pop()
        if part.op in C_TEXT:
            part = in_rtl(part.tree)
        yield part
        pending += reversed(part.args)


@lru_cache(maxsize=2**16)
def in_rtl(tree: Expr | None) -> Expr:
    """A parsed C test as RTL. For example, ``get_attr_type (insn)`` becomes an ``attr`` node.

    Each resulting node keeps its original C in its ``tree`` field. If a partial source does not
    show the C, the argument is None and the result is an ``unknown`` node.
    """
    if tree is None:
        return Expr("unknown", value="not shown")
    if tree.op == "c":
        return (_known_call(tree) or Expr("c", value=tree.value))._replace(tree=tree)
    if tree.op in ("eq", "ne") and (test := _code_test(*tree.args)):
        return test._replace(tree=tree) if tree.op == "eq" else Expr("not", args=(test,), tree=tree)
    return tree._replace(args=tuple(map(in_rtl, tree.args)), tree=tree)


def _known_call(tree: Expr) -> Expr | None:
    if tree.value == "which_alternative":
        return Expr("attr", "alternative")
    function = c_tree.called(tree) or ""
    if not function.isidentifier():
        return None
    if function.startswith("get_attr_") and tree.args in ((), (word("insn"),)):
        return Expr("attr", function.removeprefix("get_attr_"))
    if not tree.args or (number := c_tree.operand_number(tree.args[0])) is None:
        return None
    match [each.value or "" for each in tree.args[1:]]:
        case [] if function in KIND_MACROS:
            return Expr("operand_kind", function, str(number))
        case [mode] if mode.isidentifier() and mode.endswith("mode") and mode != "mode":
            return Expr("match_operand", function, str(number), mode.removesuffix("mode"))
    return None


def _code_test(left: Expr, right: Expr) -> Expr | None:
    """A test such as ``GET_CODE (x) == MEM``, rewritten as ``MEM_P (x)``; else None."""
    if c_tree.called(left) == "GET_CODE" and right.value in ("MEM", "REG", "CONST_INT"):
        return _known_call(call(f"{right.value}_P", *left.args))
    return None


def attribute_call(name: str, const: bool = False) -> Expr:
    return call(f"get_attr_{name}") if const else call(f"get_attr_{name}", word("insn"))


def as_c(expr: Expr) -> Expr:
    """An RTL expression as parsed C, much as genattrtab's write_test_expr writes it."""
    if expr.tree:
        return expr.tree
    args = tuple(map(as_c, expr.args))
    if expr.op in c_tree.COMPARISONS and len(args) == 2:
        return c_tree.comparison(expr.op, *args)
    if expr.op in _OPERATORS and args:
        text = f" {_OPERATORS[expr.op]} ".join(map(c_tree.bracketed, args))
        return Expr("c", value=text, mode=c_tree.OPERATION, args=args)
    if expr.op == "attr":
        return attribute_call(expr.name or "")
    if expr.op == "match_dup":
        return call("INSN_ADDRESSES", call("INSN_UID", c_tree.operand(expr.value or "")))
    if expr.op == "pc":
        return call("insn_current_reference_address", word("insn"))
    if expr.op in (*C_TEXT, "const_int", "const_string"):
        return word(expr.value or "")
    atoms = [word(atom) for atom in (expr.name, expr.value, expr.mode) if atom]
    return call(expr.op, *atoms, *args)
