"""Forms of conditions that are equal when only their writing differs."""

from collections.abc import Sequence

from mddb.conditions.text import c_text, rtl_text
from mddb.diff.changes import Spelled, Value, value_text
from mddb.records.basics import Expr


def canonical(expr: Expr | None) -> object:
    """Ignores blanks, the order of lists, and how ``and`` and ``ior`` are nested and ordered."""
    if expr is None:
        return None
    value = "".join((expr.value or "").split())
    if expr.op == "eq_attr":
        return expr.name, value.startswith("!"), frozenset(value.removeprefix("!").split(","))
    if expr.op in ("and", "ior"):
        return expr.op, frozenset(map(canonical, _flattened(expr)))
    if expr.op == "match_test":
        return expr.op, value
    return expr.op, expr.name, value, expr.mode, tuple(map(canonical, expr.args))


def as_rtl(expr: Expr | None) -> Spelled:
    plain = expr is not None and expr.op in ("const_string", "const_int")
    return Spelled(expr and (expr.value if plain else rtl_text(expr)), canonical(expr))


def first_match(cases: Sequence[tuple[Expr | None, Value]]) -> Spelled:
    """Values that are read first-match: the bare value if no condition makes a difference."""
    *conditional, (_, last) = cases
    while conditional and conditional[-1][1] == last:
        conditional.pop()
    if not conditional:
        return Spelled(last, last)
    texts = [f"{value_text(value)} if {c_text(test)}" for test, value in conditional if test]
    meaning = tuple((canonical(test), value) for test, value in conditional), last
    return Spelled("; ".join([*texts, f"else {value_text(last)}"]), meaning)


def _flattened(expr: Expr) -> list[Expr]:
    return [part for arg in expr.args for part in (_flattened(arg) if arg.op == expr.op else [arg])]
