"""Decision diagrams over variables with finite domains.

A node tests one variable, and each of its edges carries a bit set of that variable's values. Nodes
are shared, so equal functions are equal integers. A boolean is a variable with two values.
"""

import math
from collections.abc import Container, Iterable, Iterator, Mapping

from mddb.errors import MddbError

Node = int
Variable = int
Edges = tuple[tuple[Node, int], ...]

FALSE: Node = 0
TRUE: Node = 1
# The bit sets for false and true in a boolean variable.
FAILS = 1
HOLDS = 2

MAX_NODES = 250_000  # GCC 16's i386 needs 23,000
# The most variables on a path, since operations recurse once for each.
MAX_DEPTH = 250

_TIER = 1 << 32
_BELOW_ALL = 1 << 62


class TooComplexError(MddbError):
    """Conditions need more nodes, more steps or a longer path than the limits allow."""

    def __str__(self) -> str:
        return f"conditions are too complex to solve within the limit of {self.args[0]}"


def bits(mask: int) -> Iterator[int]:
    """The members of a bit set, from the lowest."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Diagrams:
    """A store of shared diagram nodes. Nodes from different stores must not be mixed."""

    def __init__(self, most_steps: float = math.inf) -> None:
        self._most_steps = most_steps
        self.steps = 0
        self._domains: dict[Variable, int] = {}
        self._variables: list[Variable] = [_BELOW_ALL, _BELOW_ALL]
        self._edges: list[Edges] = [(), ()]
        self._depths = [0, 0]
        self._nodes: dict[tuple[Variable, Edges, int], Node] = {}
        self._negations = {FALSE: TRUE, TRUE: FALSE}
        self._conjunctions: dict[tuple[Node, Node], Node] = {}
        self._supports: dict[Node, frozenset[Variable]] = {FALSE: frozenset(), TRUE: frozenset()}

    def spend(self, steps: int) -> None:
        """Count work against ``most_steps``. A step takes about as long as comparing two edges."""
        self.steps += steps
        if self.steps > self._most_steps:
            raise TooComplexError(f"{self._most_steps:,} steps")

    def variable(self, size: int = 2, tier: int = 0) -> Variable:
        """Add a variable with ``size`` values. The variable order is by tier, then by creation."""
        variable = tier * _TIER + len(self._domains)
        self._domains[variable] = (1 << size) - 1
        return variable

    def domain(self, variable: Variable) -> int:
        return self._domains[variable]

    def test(self, variable: Variable, values: int = HOLDS) -> Node:
        """The function "the variable has one of these values"."""
        domain = self._domains[variable]
        if not values & domain:
            return FALSE
        if not domain & ~values:
            return TRUE
        return self._node(variable, {TRUE: domain & values, FALSE: domain & ~values})

    def top(self, node: Node) -> Variable:
        """The variable that a node tests. For TRUE and FALSE, a number above every variable."""
        return self._variables[node]

    def edges(self, node: Node) -> Edges:
        """Each child of a node, with the values that lead to it."""
        return self._edges[node]

    def negate(self, node: Node) -> Node:
        result = self._negations.get(node)
        if result is None:
            children = {}
            for child, values in self._edges[node]:
                children[self.negate(child)] = values
            result = self._negations[node] = self._node(self._variables[node], children)
            self._negations[result] = node
        return result

    def both(self, first: Node, second: Node) -> Node:
        if first > second:
            first, second = second, first
        if first <= TRUE:
            return second if first else FALSE
        if first == second:
            return first
        result = self._conjunctions.get((first, second))
        if result is None:
            variable = min(self._variables[first], self._variables[second])
            first_edges, second_edges = (
                self._edges_on(first, variable),
                self._edges_on(second, variable),
            )
            self.spend(len(first_edges) * len(second_edges))
            children: dict[Node, int] = {}
            for left, left_values in first_edges:
                for right, right_values in second_edges:
                    if values := left_values & right_values:
                        child = self.both(left, right)
                        children[child] = children.get(child, 0) | values
            result = self._conjunctions[first, second] = self._node(variable, children)
        return result

    def either(self, first: Node, second: Node) -> Node:
        if first == FALSE or second == FALSE:
            return first or second
        return self.negate(self.both(self.negate(first), self.negate(second)))

    def without(self, first: Node, second: Node) -> Node:
        """``first and not second``."""
        return self.both(first, self.negate(second))

    def implies(self, first: Node, second: Node) -> bool:
        return self.without(first, second) == FALSE

    def all_of(self, nodes: Iterable[Node]) -> Node:
        """The conjunction. It stops reading at the first node that makes it false."""
        result = TRUE
        for node in nodes:
            result = self.both(result, node)
            if result == FALSE:
                break
        return result

    def any_of(self, nodes: Iterable[Node]) -> Node:
        return self.negate(self.all_of(map(self.negate, nodes)))

    def exists(self, node: Node, variables: Container[Variable]) -> Node:
        """The function with these variables existentially quantified."""
        chosen = {key for key in self.support(node) if key in variables}
        return self._eliminate(node, chosen, {})

    def support(self, node: Node) -> frozenset[Variable]:
        """The variables that the function depends on."""
        result = self._supports.get(node)
        if result is None:
            found = {self._variables[node]}
            for child, _ in self._edges[node]:
                found |= self.support(child)
            result = self._supports[node] = frozenset(found)
            self.spend(len(result))
        return result

    def values(
        self, node: Node, variable: Variable, within: Mapping[Variable, int] | None = None
    ) -> int:
        """The bit set of a variable's values for which the function can be true.

        ``within`` restricts other variables, each to a bit set of values.
        """
        limits = within or {}
        masks = {FALSE: 0, TRUE: self._domains[variable]}

        def visit(node: Node) -> int:
            tested = self._variables[node]
            limit = -1 if tested == variable else limits.get(tested, -1)
            result = 0
            for child, values in self._edges[node]:
                if values & limit:
                    below = masks[child] if child in masks else visit(child)
                    result |= below & values if tested == variable else below
            masks[node] = result
            return result

        result = masks[node] if node in masks else visit(node)
        self.spend(len(masks))
        return result

    def example(self, node: Node) -> dict[Variable, int]:
        """A short path from a satisfiable node to TRUE, as a bit set for each variable on it."""
        path = {}
        while node != TRUE:
            live = (edge for edge in self._edges[node] if edge[0] != FALSE)
            child, values = min(live, key=lambda edge: (self._depths[edge[0]], edge[1]))
            path[self._variables[node]] = values
            node = child
        return path

    def _eliminate(self, node: Node, chosen: set[Variable], done: dict[Node, Node]) -> Node:
        if self.support(node).isdisjoint(chosen):
            return node
        result = done.get(node)
        if result is not None:
            return result
        variable = self._variables[node]
        if variable in chosen:
            result = FALSE
            for child, _ in self._edges[node]:
                result = self.either(result, self._eliminate(child, chosen, done))
        else:
            children: dict[Node, int] = {}
            for child, values in self._edges[node]:
                reduced = self._eliminate(child, chosen, done)
                children[reduced] = children.get(reduced, 0) | values
            result = self._node(variable, children)
        done[node] = result
        return result

    def _edges_on(self, node: Node, variable: Variable) -> Edges:
        if self._variables[node] == variable:
            return self._edges[node]
        return ((node, self._domains[variable]),)

    def _node(self, variable: Variable, children: dict[Node, int]) -> Node:
        if len(children) == 1:
            return next(iter(children))
        edges = tuple(sorted(children.items()))
        # Put bit lengths in the key to avoid hash collisions between wide bit sets. Python hashes
        # the powers of two to only 61 distinct values.
        key = variable, edges, edges[0][1].bit_length() + edges[-1][1].bit_length()
        node = self._nodes.get(key)
        if node is None:
            node = len(self._edges)
            depth = 1 + max(map(self._depths.__getitem__, children))
            if node > MAX_NODES:
                raise TooComplexError(f"{MAX_NODES:,} decisions in all")
            if depth > MAX_DEPTH:
                raise TooComplexError(f"{MAX_DEPTH} tests in one condition")
            self._nodes[key] = node
            self._variables.append(variable)
            self._edges.append(edges)
            self._depths.append(depth)
        return node
