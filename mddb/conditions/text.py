"""Prints expressions as C, for the ``when`` column, or as RTL, for a reservation's condition."""

from mddb.conditions import c_tree
from mddb.conditions.logic import rewrite
from mddb.description.expr import Condition, Expr

_JOINERS = {"and": " && ", "ior": " || "}
_LOOSE = Expr("c", mode=c_tree.LOOSE)


def c_text(condition: Condition) -> str:
    """A condition made of and, ior, not and match_test, as C."""
    if condition.op in _JOINERS:
        return _JOINERS[condition.op].join(map(_operand, condition.args))
    if condition.op == "not":
        (inner,) = condition.args
        return f"!{c_text(inner)}" if c_tree.is_primary(_shape(inner)) else f"!({c_text(inner)})"
    return condition.value or ""


def by_predicate_names(condition: Condition) -> str | None:
    """`c_text` with each LLVM predicate's name in place of its C++; None if no test has a name."""

    def named(test: Condition) -> Condition:
        if test.name is None or test.name.startswith("anonymous_"):
            return test
        text = f"{test.mode}: {test.name}" if test.mode else test.name
        return test._replace(value=text, tree=None)

    short = rewrite(condition, named)
    return None if short == rewrite(condition, lambda test: test) else c_text(short)


def _operand(condition: Condition) -> str:
    text = c_text(condition)
    needs_brackets = condition.op in _JOINERS or c_tree.is_looser_than_and(_shape(condition))
    return f"({text})" if needs_brackets else text


def _shape(condition: Condition) -> Expr:
    """A tree with the same precedence as the condition's text, for deciding on brackets."""
    if condition.op in (*_JOINERS, "not"):
        return condition
    tree, text = condition.tree, c_tree.spelling(condition)
    if tree is None:  # a guard, or the name of a predicate
        return c_tree.word(text) if text.removeprefix("!").isidentifier() else _LOOSE
    if condition.mode:  # labelled, as in `consumer: f (insn)`
        return _LOOSE
    return c_tree.word(text) if text == f"({c_tree.spelling(tree)})" else tree


def rtl_text(expr: Expr) -> str:
    """An expression as it would be written in a machine description, on one line."""
    head = f"{expr.op}:{expr.mode}" if expr.mode else expr.op
    if expr.op == "match_operand":
        return f'({head} {expr.value} "{expr.name or ""}")'
    if expr.op == "const_int":
        return f"({head} {expr.value})"
    args = [rtl_text(arg) for arg in expr.args]
    if expr.op == "cond":
        args = [f"[{' '.join(args[:-1])}]", args[-1]]
    strings = [_quoted(text) for text in (expr.name, expr.value) if text is not None]
    return f"({' '.join([head, *strings, *args])})"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
