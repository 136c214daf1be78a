"""What an expression depends on. Results are remembered by the values of just those inputs."""

from collections.abc import Iterable, Iterator

from mddb.records.basics import Expr
from mddb.solver import c_text
from mddb.solver.operands import OPERAND_TESTS, Operand
from mddb.solver.port import Port

C_TEXT = ("match_test", "symbol_ref")


def walk(expr: Expr) -> Iterator[Expr]:
    """Every part of an expression, from left to right, with its C text parsed."""
    pending = [expr]
    while pending:
        part = pending.pop()
        if part.op in C_TEXT:
            part = c_text.parse(part.value or "")
        yield part
        pending += reversed(part.args)


class Reads:
    """The inputs of some expressions, leaving out those of the attributes that they read."""

    def __init__(self, expressions: Iterable[Expr]) -> None:
        attributes: dict[str, None] = {}
        tests: dict[int, dict[Expr, None]] = {}
        self.default = False
        for expr in expressions:
            for part in walk(expr):
                if part.op in ("attr", "eq_attr"):
                    attributes[part.name or ""] = None
                elif part.op in OPERAND_TESTS:
                    tests.setdefault(int(part.value or 0), {})[part] = None
                elif part.op == "const_string" and part.value == "*":
                    self.default = True
        self.attributes = tuple(attributes)
        self.operand_tests = {number: tuple(found) for number, found in tests.items()}
        # For each operand that has been seen, what its tests gave.
        self.operand_results: dict[Operand, tuple[int, ...]] = {}


class Dependencies:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._reads: dict[tuple[int, str | None], Reads] = {}

    def of(self, expr: Expr, attribute: str | None = None) -> Reads:
        """The inputs of a test, or of a value of the attribute, where ``*`` is its default."""
        reads = self._reads.get((id(expr), attribute))
        if reads is None:
            reads = Reads([expr])
            if reads.default and attribute and (default := self._port.attribute(attribute).default):
                reads = Reads([expr, default])
            self._reads[id(expr), attribute] = reads
        return reads

    def of_default(self, attribute: str) -> tuple[str, ...]:
        default = self._port.attribute(attribute).default
        return () if default is None else self.of(default, attribute).attributes

    def through_defaults(self, attributes: Iterable[str]) -> list[str]:
        """The attributes, and all that their defaults read at any remove."""
        found = list(dict.fromkeys(attributes))
        seen = set(found)
        for name in found:
            unseen = [other for other in self.of_default(name) if other not in seen]
            seen.update(unseen)
            found += unseen
        return found
