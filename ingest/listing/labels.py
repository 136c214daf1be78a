"""Finds a listing's functions, labels, branch targets and marked regions."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mddb.description.assembly import Listing, Region, Statement
from mddb.description.place import Place
from mddb.errors import InputError, QueryError
from mddb.limits import Limit
from mddb.names import near, some

# A section's name, and the number of its subsection.
Section = tuple[str, str]

_NAMED = re.compile(r'"?(__\w+ ?, ?\w+|[^", ]*)"?(?: ?, ?(\d+)(?= ?,|$))?(?: ?, ?"(\w*)")?')
_SHORTHANDS = (".text", ".data", ".bss", ".rdata", ".sdata", ".sbss", ".cstring", ".const")

# Local labels that a jump table may lead to. Other local labels are mostly for debuggers.
_CODE_LABEL = re.compile(r"[.$]?L\d+|(\.L|L|\$)BB\d+_\d+")
_LOCAL_LABEL = re.compile(r"[.$\d]|L(tmp|func_|loh|FB|FE|VL|BB|BE|CFI|\d)")
_LAST_OPERAND = re.compile(r"[\s,]([\w.$]+)$")
_CALLS = frozenset(("bl", "blx", "brasl", "call", "calll", "callq", "jal", "tail"))


class Sections:
    """Tracks the section directives. ``code`` has the names of the sections with instructions."""

    def __init__(self) -> None:
        self.current = self._previous = (".text", "0")
        self.code = {".text"}
        self._pushed: list[tuple[Section, Section]] = []

    def follow(self, name: str, arguments: str) -> None:
        if name == ".pushsection":
            self._pushed.append((self.current, self._previous))
        if name in (".section", ".pushsection") and (found := _NAMED.match(arguments)):
            section = found[1].replace(" ", "").replace("__TEXT,__text", ".text")
            if section.startswith(".text") or "x" in (found[3] or ""):
                self.code.add(section)
            self._enter((section, found[2] or "0"))
        elif name in _SHORTHANDS:
            self._enter((name, arguments or "0"))
        elif name == ".subsection":
            self._enter((self.current[0], arguments or "0"))
        elif name == ".previous":
            self._enter(self._previous)
        elif name == ".popsection" and self._pushed:
            self.current, self._previous = self._pushed.pop()

    def _enter(self, section: Section) -> None:
        self._previous, self.current = self.current, section


def by_section(
    statements: list[Statement], sections: Sequence[Section], regions: list[Region]
) -> tuple[list[Statement], list[Region]]:
    """The statements and regions, with each function's statements grouped by section.

    The assembler lays them out in memory in that way.
    """
    firsts: dict[tuple[str | None, Section], int] = {}
    keys = [
        firsts.setdefault((statement.function, section), index)
        for index, (statement, section) in enumerate(zip(statements, sections, strict=True))
    ]
    if len(set(sections)) < 2:
        return statements, regions
    order = sorted(range(len(statements)), key=keys.__getitem__)
    moved = {old: new for new, old in enumerate(order)}
    ordered = [
        statements[old]._replace(
            target=None if (target := statements[old].target) is None else moved[target],
            apart=new > 0 and sections[old] != sections[order[new - 1]],
        )
        for new, old in enumerate(order)
    ]
    kept = []
    for name, old in regions:
        indices = [moved[index] for index in old if sections[index] == sections[old.start]]
        kept.append(Region(name, range(min(indices), max(indices) + 1) if indices else range(0)))
    return ordered, kept


class Label(NamedTuple):
    """A label. ``statement`` is the index of the statement after it."""

    name: str
    statement: int
    section: Section


def functions_called(name: str, functions: Collection[str]) -> set[str]:
    """The functions named ``name``, or else variants like ``_f``, ``f(int)`` and ``f.part.0``."""
    if name in functions:
        return {name}
    longer = f"{name}(", f"{name}.", f"{name}@"
    return {each for each in functions if each == f"_{name}" or each.startswith(longer)}


def only_function(listing: Listing, name: str) -> Listing:
    """The part of a listing that is in the functions of this name."""
    functions = dict.fromkeys(each.function for each in listing.statements if each.function)
    chosen = functions_called(name, functions)
    if not chosen:
        listed = f"; it has {some(functions, 6)}" if functions else "; it names none"
        raise QueryError(f"{listing.path} has no function {name}{near(name, functions) or listed}")
    return listing.in_functions(chosen)


def link(
    statements: Sequence[Statement],
    sections: Sequence[Section],
    written_labels: Sequence[Label],
    declared: set[str],
) -> list[Statement]:
    """The statements, with their ``function``, ``labelled`` and ``target`` fields filled in.

    ``declared`` has the names that ``.type`` declares as functions.
    """
    members = defaultdict(list)
    for index, section in enumerate(sections):
        members[section].append(index)
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    labels = []
    for name, position, section in written_labels:
        in_label_section = members[section]
        # A label goes to the next statement in its section. If there is none, a function's label
        # goes to the next in any section: PowerPC's ELFv1 ABI puts that label on a descriptor.
        index = position if name in declared else len(statements)
        if (following := bisect_left(in_label_section, position)) < len(in_label_section):
            index = in_label_section[following]
        places[name].append((position, index))
        labels.append((name, index))
    operands = [None if each.data else _last_operand(each.shown) for each in statements]
    starts = _function_starts(statements, operands, labels, declared)
    function_of, latest = [], None
    in_section: dict[Section, int] = {}
    for index, section in enumerate(sections):
        if index in starts:
            latest = in_section[section] = index
        function_of.append(in_section.get(section, latest))
    targets = [
        _target(operand, index, places, function_of) for index, operand in enumerate(operands)
    ]
    labelled = {
        index
        for name, index in labels
        if _CODE_LABEL.fullmatch(name) or not _LOCAL_LABEL.match(name)
    }
    return [
        statement._replace(
            function=None if start is None else starts[start],
            labelled=index in labelled,
            target=target,
        )
        for index, (statement, start, target) in enumerate(
            zip(statements, function_of, targets, strict=True)
        )
    ]


def _last_operand(text: str) -> str | None:
    found = _LAST_OPERAND.match(text, max(text.rfind(" "), text.rfind(","), 0))
    return found[1] if found else None


def _function_starts(
    statements: Sequence[Statement],
    operands: Sequence[str | None],
    labels: Sequence[tuple[str, int]],
    declared: set[str],
) -> dict[int, str]:
    """The name of each function, by the index of its first statement.

    If ``.type`` declares no function, each non-local label starts one, unless a branch goes to it.
    """
    if not any(name in declared for name, _ in labels):
        branched_to = {
            operand
            for statement, operand in zip(statements, operands, strict=True)
            if statement.shown.partition(" ")[0] not in _CALLS
        }
        declared = {name for name, _ in labels if not _LOCAL_LABEL.match(name)} - branched_to
    return {index: name for name, index in reversed(labels) if name in declared}


def _target(
    operand: str | None,
    index: int,
    places: dict[str, list[tuple[int, int]]],
    function_of: Sequence[int | None],
) -> int | None:
    """The index of the statement that a branch goes to: the nearest label of that name."""
    if operand is None or operand.isdigit():
        return None
    numbered = operand[:-1].isdigit() and operand[-1] in "bf"
    indices = places.get(operand[:-1] if numbered else operand)
    if not indices:
        return None
    after = bisect_right(indices, index, key=lambda place: place[0])
    behind, ahead = indices[max(after - 1, 0) : after], indices[after : after + 1]
    nearest = (behind if operand[-1] == "b" else ahead) if numbered else behind + ahead
    return next(
        (i for _, i in nearest if i < len(function_of) and function_of[i] == function_of[index]),
        None,
    )


MARKER = re.compile(r"\W*(LLVM-MCA|OSACA)-([A-Z][A-Z-]*)\b\s*(.*)")
_OPEN_REGIONS = Limit(16, "regions open at once")
_VECTOR_TYPES = {
    "RISCV-LMUL": {"MF8": -3, "MF4": -2, "MF2": -1, "M1": 0, "M2": 1, "M4": 2, "M8": 3},
    "RISCV-SEW": {"E8": 8, "E16": 16, "E32": 32, "E64": 64},
}


class Markers:
    """Collects llvm-mca's marked regions. As in its CodeRegion.cpp, named regions may overlap."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._regions: list[Region] = []
        self._open: dict[str, int] = {}
        self._latency: int | None = None
        self._vector_type: dict[str, int] = {}

    def follow(self, number: int, comment: str, count: int) -> None:
        """Act on a comment if it is a marker. ``count`` statements come before it."""
        if not (found := MARKER.match(comment)):
            return
        tool, kind, value = found[1], found[2], found[3].strip()
        if kind == "BEGIN":
            if value in self._open:
                raise InputError(self._path, number, "this region has already begun")
            self._open[value] = count
            _OPEN_REGIONS.check(len(self._open), Place(self._path, number))
        elif kind == "END":
            if not value and len(self._open) == 1:
                (value,) = self._open
            if value not in self._open:
                raise InputError(self._path, number, f"this {tool}-END matches no {tool}-BEGIN")
            self._regions.append(Region(value or None, range(self._open.pop(value), count)))
        elif kind == "LATENCY":
            if not re.fullmatch(r"[0-9]{0,4}", value):
                raise InputError(self._path, number, "a latency is a whole number below 10,000")
            self._latency = int(value) if value else None
        elif choices := _VECTOR_TYPES.get(kind):
            if value not in choices:
                raise InputError(self._path, number, f"{kind} is one of {', '.join(choices)}")
            self._vector_type[kind] = choices[value]
        else:
            raise InputError(self._path, number, f"{tool}-{kind} is no comment that mddb knows")

    def applied_to(self, statement: Statement) -> Statement:
        """The statement with the latency and the vector type that markers have set for it."""
        if self._vector_type:
            lmul, sew = (self._vector_type.pop(kind, None) for kind in _VECTOR_TYPES)
            statement = statement._replace(line=statement.line._replace(lmul=lmul, sew=sew))
        return statement if self._latency is None else statement._replace(latency=self._latency)

    def regions(self, count: int) -> list[Region]:
        """The regions in order. An unclosed region runs to the end of all ``count`` statements."""
        unclosed = (Region(name or None, range(start, count)) for name, start in self._open.items())
        return sorted((*self._regions, *unclosed), key=lambda region: region.statements.start)
