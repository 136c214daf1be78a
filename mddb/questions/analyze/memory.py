"""Finds the stores that a loop's loads depend on.

One iteration is executed symbolically. That gives each address as a linear sum of *atoms*: values
such as a register at the start of the iteration. A load depends on a store if their addresses
differ by a constant and their bytes overlap. Unrelated pointers are assumed not to overlap, and
indices are assumed not to overflow.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple

from mddb.decode import Access, Decoded
from mddb.decode.effects import NEXT_ADDRESS, Bytes, EffectReader, Operation, Term, Units

_MAX_DISTANCE = 8
# Limits on an expression's size. A larger expression becomes an unknown atom, which keeps the
# running time linear.
_MOST_TERMS = 8
_MOST_DEPTH = 5
_MOST_NESTING = 64
_MOST_BITS = 64

# The terms of a sum, as pairs of an atom's number and its coefficient.
_Terms = frozenset[tuple[int, int]]
_NO_TERMS: _Terms = frozenset()
_NONE = -1
_NO_WRITER = frozenset([_NONE])


class StoreToLoad(NamedTuple):
    """A load that reads what a store wrote ``distance`` iterations before.

    ``store`` and ``load`` are positions in the loop's body.
    """

    store: int
    load: int
    distance: int


class Code(NamedTuple):
    """Lines in execution order, and for each line the address of the next instruction, if known."""

    lines: Sequence[Decoded]
    next_addresses: Sequence[int | None]


class _Sum(NamedTuple):
    """A value: a constant plus multiples of atoms."""

    terms: _Terms
    constant: int


_ZERO = _Sum(_NO_TERMS, 0)


class _MemoryAccess(NamedTuple):
    """A load or a store, by the line at ``position``."""

    position: int
    address: _Sum
    size: int


class _Atoms:
    """A table that gives each atom a number. An atom is a value that is not a sum.

    An atom is defined by a tuple that starts with its kind, such as ``("register", units)``.
    """

    def __init__(self) -> None:
        self.definitions: list[tuple[Any, ...]] = []
        # For each atom, the number of the newest unknown atom in its expression, or `_NONE`.
        self.newest_unknown: list[int] = []
        self._depths: list[int] = []
        self._by_definition: dict[Hashable, _Sum] = {}

    def atom(self, *definition: Hashable) -> _Sum:
        if (atom := self._by_definition.get(definition)) is None:
            number, depth, newest = len(self.definitions), 0, _NONE
            atom = self._by_definition[definition] = _Sum(frozenset([(number, 1)]), 0)
            if definition[0] != "unknown":
                inner = [n for each in definition if type(each) is _Sum for n, _ in each.terms]
                depth = 1 + max(map(self._depths.__getitem__, inner), default=0)
                newest = max(map(self.newest_unknown.__getitem__, inner), default=_NONE)
            if not 0 < depth <= _MOST_DEPTH:
                definition, depth, newest = ("unknown",), 1, number
            self.definitions.append(definition)
            self.newest_unknown.append(newest)
            self._depths.append(depth)
        return atom

    def unknown(self) -> _Sum:
        return self.atom("unknown", len(self._depths))

    def applied(self, operator: str, left: _Sum, right: _Sum) -> _Sum:
        if operator in ("Add", "Sub"):
            return self.added(left, right, 1 if operator == "Add" else -1)
        if operator == "BitAnd" and not right.terms and (right.constant + 1).bit_count() == 1:
            left = _Sum(left.terms, left.constant & right.constant)
        if operator == "BitXor" and left == right:
            return _ZERO
        if operator == "Mult" and not (left.terms and right.terms):
            factor, other = (right, left) if left.terms else (left, right)
            return self.added(_ZERO, other, factor.constant)
        if operator == "Mult" and len(left.terms) * len(right.terms) <= _MOST_TERMS:
            return self._product(left, right)
        if operator.endswith("Shift") and not right.terms and 0 <= right.constant < _MOST_BITS:
            power = 1 << right.constant
            if operator == "LShift":
                return self.added(_ZERO, left, power)
            # A left shift by 32 and a right shift only extend a word, which leaves an index as it
            # is. After a left shift by 48 or 56, the pair would truncate the index.
            extends = all(n % 2**32 == 0 and n % 2**48 for _, n in left.terms)
            if left.terms and extends and all(n % power == 0 for _, n in left.terms):
                terms = frozenset((atom, factor // power) for atom, factor in left.terms)
                return _Sum(terms, left.constant // power)
        return self.atom(operator, left, right)

    def _product(self, left: _Sum, right: _Sum) -> _Sum:
        """The product of two sums, multiplied out so that ``(i - 1) * n`` is ``i * n - n``."""
        total = self.added(_ZERO, right, left.constant)
        total = self.added(total, _Sum(left.terms, 0), right.constant)
        for (one, factor), (other, its_factor) in product(left.terms, right.terms):
            pair = (_Sum(frozenset([(atom, 1)]), 0) for atom in sorted([one, other]))
            total = self.added(total, self.atom("Mult", *pair), factor * its_factor)
        return total

    def added(self, left: _Sum, right: _Sum, times: int) -> _Sum:
        constant = left.constant + times * right.constant
        if constant.bit_length() <= _MOST_BITS:
            if not right.terms:
                return _Sum(left.terms, constant)
            if times == 1 and not left.terms:
                return _Sum(right.terms, constant)
            factors = dict(left.terms)
            for atom, factor in right.terms:
                factors[atom] = factors.get(atom, 0) + times * factor
            terms = frozenset(filter(itemgetter(1), factors.items()))
            largest = max(map(abs, factors.values()))
            if len(terms) <= _MOST_TERMS and largest.bit_length() <= _MOST_BITS:
                return _Sum(terms, constant)
        return self.atom("unknown", left, right, times)


class _Run:
    """The symbolic execution of some lines, in terms of the initial registers and memory.

    Values are computed lazily, when an address needs them. A call or an undecoded line is a
    *barrier*, after which all earlier values are unknown.
    """

    def __init__(self, atoms: _Atoms, reader: EffectReader, code: Code) -> None:
        self._atoms = atoms
        self._reader = reader
        self._lines, self._next_addresses = code
        # Sorted lists of line positions: the barriers, the lines that write each register unit,
        # and the lines that store to each byte. `_memory` is keyed by an address's terms, and then
        # by the byte's offset.
        self.barriers: list[int] = []
        self._writers: dict[Hashable, list[int]] = defaultdict(list)
        self._memory: dict[_Terms, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.stores: dict[int, _MemoryAccess] = {}
        self._results: dict[tuple[int, Units | Bytes], _Sum] = {}
        self._after: dict[int, _Sum] = {}
        self._nesting = 0
        defs: Sequence[Access] = ()
        for position, line in enumerate(code.lines):
            if line.flow == "call" or not (line.candidates or line.continues):
                self.barriers.append(position)
            elif line.candidates:
                # In a multi-line insn, every line counts as writing the first line's defs.
                defs = defs if line.continues else line.defs
                for register in defs:
                    for unit in register.units:
                        self._writers[unit].append(position)
                if line.memory.stores and (store := reader.of(line).store):
                    done = self.stores[position] = self._access(store, position)
                    stored = self._memory[done.address.terms]
                    for byte in _span(done.address.constant, done.size):
                        stored[byte].append(position)

    def loads(self) -> Iterator[_MemoryAccess]:
        for position, line in enumerate(self._lines):
            if line.memory.loads and line.flow != "call" and (load := self._reader.of(line).load):
                yield self._access(load, position)

    def last_barrier(self, position: int) -> int:
        return _last_before(self.barriers, position)

    def after(self, value: _Sum) -> _Sum:
        """The expression ``value``, evaluated in the state after these lines have run."""
        total = _Sum(_NO_TERMS, value.constant)
        for atom, factor in sorted(value.terms):
            if atom not in self._after:
                self._after[atom] = self._atom_after(atom)
            total = self._atoms.added(total, self._after[atom], factor)
        return total

    def _atom_after(self, atom: int) -> _Sum:
        kind, *parts = self._atoms.definitions[atom]
        match kind:
            case "unknown":
                return self._atoms.unknown()
            case "symbol":
                return self._atoms.atom(kind, *parts)
            case "register":
                return self._register(parts[0], len(self._lines))
            case "memory":
                return self._loaded(self.after(parts[0]), parts[1], len(self._lines))
        return self._atoms.applied(kind, *map(self.after, parts))

    def _access(self, place: Bytes, position: int) -> _MemoryAccess:
        return _MemoryAccess(position, self._value(place.address, position), place.size)

    def _value(self, term: Term, position: int) -> _Sum:
        """The value of a term just before the line at a position."""
        if isinstance(term, frozenset):
            return self._register(term, position)
        if isinstance(term, int):
            return _Sum(_NO_TERMS, term)
        if isinstance(term, Operation):
            left, right = self._value(term.left, position), self._value(term.right, position)
            return self._atoms.applied(term.operator, left, right)
        if isinstance(term, Bytes) and term.size:
            return self._loaded(self._value(term.address, position), term.size, position)
        if term == NEXT_ADDRESS:
            return self._value(self._next_addresses[position], position)
        return self._atoms.atom("symbol", term) if isinstance(term, str) else self._atoms.unknown()

    def _register(self, units: Units, position: int) -> _Sum:
        writers = self._last_writers(map(self._writers.get, units), position)
        if writers == _NO_WRITER:
            return self._atoms.atom("register", units)
        if (writer := max(writers)) != self.last_barrier(position):
            # Use the result for any register that overlaps ``units``, since results are recorded
            # only for full-width registers.
            for place in self._reader.of(self._lines[writer]).results:
                if isinstance(place, frozenset) and place & units:
                    return self._result(writer, place)
        return self._atoms.atom("unknown", id(self), units, writers)

    def _loaded(self, address: _Sum, size: int, position: int) -> _Sum:
        stored = self._memory.get(address.terms, {})
        writers = self._last_writers(map(stored.get, _span(address.constant, size)), position)
        if writers == _NO_WRITER:
            return self._atoms.atom("memory", address, size)
        if len(writers) == 1 and (writer := max(writers)) in self.stores:
            store = self._reader.of(self._lines[writer]).store
            if store and store.size == size:
                return self._result(writer, store)
        return self._atoms.atom("unknown", id(self), address, size, writers)

    def _last_writers(
        self, writers_by_part: Iterable[list[int] | None], position: int
    ) -> frozenset[int]:
        """The last writer or barrier before ``position``, for each register unit or byte."""
        barrier = self.last_barrier(position)
        return frozenset(
            [max(_last_before(writers, position), barrier) for writers in writers_by_part]
        )

    def _result(self, position: int, place: Units | Bytes) -> _Sum:
        """The value that a line leaves in a register or in memory."""
        if (position, place) not in self._results:
            line = self._lines[position]
            followed = not line.continues and self._nesting < _MOST_NESTING
            term = self._reader.of(line).results.get(place) if followed else None
            self._nesting += 1
            self._results[position, place] = self._value(term, position)
            self._nesting -= 1
        return self._results[position, place]


class _Addresses(NamedTuple):
    """Computes an address in successive iterations of a loop.

    entry      a function that returns the symbolic execution of the lines before the loop
    iteration  the symbolic execution of the loop's body
    """

    atoms: _Atoms
    entry: Callable[[], _Run]
    iteration: _Run

    def by_iteration(
        self, terms: _Terms, store_atoms: int | None = None
    ) -> Iterator[tuple[Hashable, int]]:
        """Yields an address in successive iterations, as a base and a constant offset.

        The first iteration is skipped, since a copy of a register may be one iteration behind the
        original. If the stride is loop-invariant, the base is built from the values on entry to the
        loop and includes the stride. So two addresses share a base only if their strides are equal.

        ``store_atoms`` is the number of atoms that existed after the stores' addresses were
        computed. The sequence ends at the first address that contains a newer unknown atom, since
        no store can match that address.
        """
        atoms, after = self.atoms, self.iteration.after
        address = after(_Sum(terms, 0))
        for distance in range(_MAX_DISTANCE + 1):
            if store_atoms and any(
                atoms.newest_unknown[atom] >= store_atoms for atom, _ in address.terms
            ):
                return
            following = after(address)
            stride = atoms.added(following, address, -1)
            # An unknown atom has a different value in each iteration.
            varies = any(atoms.newest_unknown[atom] != _NONE for atom, _ in stride.terms)
            if varies or (stride.terms and after(stride) != stride):
                yield address
            else:
                start, stride = map(self.entry().after, (address, stride))
                if not stride.terms:
                    for step in range(_MAX_DISTANCE + 1 - distance):
                        yield (start.terms, stride), start.constant + step * stride.constant
                    return
                yield (start.terms, stride), start.constant
            address = following


def stores_to_loads(
    reader: EffectReader, before: Code, body: Code
) -> tuple[list[StoreToLoad], bool]:
    """A loop's store-to-load dependences, and whether its pointers may alias.

    Each loaded byte depends on the last store to that byte. ``before`` is the code that leads into
    the loop. No dependence is followed across a call or an undecoded line.
    """
    loading = sum(x.memory.loads and x.flow != "call" for x in body.lines)
    storing = sum(x.memory.stores and x.flow != "call" for x in body.lines)
    if not (loading and storing):
        return [], False
    atoms = _Atoms()
    iteration = _Run(atoms, reader, body)
    addresses = _Addresses(atoms, cache(lambda: _Run(atoms, reader, before)), iteration)
    stores: dict[Hashable, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    first = cache(lambda terms: next(addresses.by_iteration(terms)))
    for position, address, size in iteration.stores.values():
        base, offset = first(address.terms)
        for byte in _span(offset + address.constant, size):
            stores[base][byte].append(position)
    store_atoms = len(atoms.definitions)
    by_iteration = cache(lambda terms: list(addresses.by_iteration(terms, store_atoms)))
    loads = list(iteration.loads()) if stores else []
    related = len(stores) == 1 and (len(loads), len(iteration.stores)) == (loading, storing)
    waits: list[StoreToLoad] = []
    for position, address, size in loads:
        bases = [base for base, _ in by_iteration(address.terms)]
        related = related and len(bases) > _MAX_DISTANCE and stores.keys() == set(bases)
        missing: Collection[int] = _span(address.constant, size)
        for distance, (base, offset) in enumerate(by_iteration(address.terms)):
            until = len(body.lines) if distance else position
            if (written := stores.get(base)) is not None:
                last = {byte: _last_before(written.get(offset + byte), until) for byte in missing}
                barrier = iteration.last_barrier(until)
                sources = {store for store in last.values() if store > barrier}
                waits += (StoreToLoad(store, position, distance) for store in sorted(sources))
                missing = {byte for byte, store in last.items() if store == _NONE}
            if not missing or (iteration.barriers and iteration.barriers[0] < until):
                break
    return waits, not related


def _last_before(positions: Sequence[int] | None, position: int) -> int:
    if positions and (count := bisect_left(positions, position)):
        return positions[count - 1]
    return _NONE


def _span(start: int, size: int) -> range:
    return range(start, start + size)
