"""Finds the selection patterns in TableGen source text, without evaluating the text.

A pattern inside a class or multiclass is called a template. tblgen's dump does not show templates.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from mddb.description.instructions import Pattern, PatternKind
from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.llvm.tablegen import COMMENT, LITERAL, source_text
from mddb.ingest.llvm.tablegen.source_text import (
    Brackets,
    Item,
    TdToken,
    brackets_of,
    spelling,
    walk,
)

CUT = "..."

# The names in llvm/CodeGen/ValueTypes.td.
_VALUE_TYPE = re.compile(
    r"(?:(?:nx)?v\d+)?(?:i|b?f|ppcf)\d+|iPTR(?:Any)?|[ifv]Any|untyped|OtherVT|x86(?:mmx|amx)"
)
_OPERAND_LISTS = frozenset({"ins", "outs", "ops"})
_COMBINE_RULE_PARTS = frozenset({"defs", "match", "apply"})
# The classes whose dags look like selection patterns but describe machine instructions.
_NOT_SELECTION = re.compile(r"Alias|Expan|Compress|GICombine|Result")

# Finds each `class` keyword. Comments and literals are matched only so that they are skipped.
_CLASS_KEYWORD = re.compile(rf"{COMMENT}|{LITERAL}|(?P<keyword>class)(?=\s)")
_MULTI = "multi"
_MAY_HOLD_PATTERN = re.compile(r'\[\s*\(|\((?!ins\b|outs\b)[^()"$]*+\$|\)[^()"$]*+\$')


class WrittenPattern(NamedTuple):
    """A selection pattern in source text.

    ``results`` is the result side of a ``Pat``. ``start`` and ``end`` are offsets in the text.
    ``cut_before`` and ``cut_after`` are true if the pattern is truncated at that end.
    """

    dags: list[Brackets]
    results: list[Brackets]
    start: int
    end: int
    cut_before: bool = False
    cut_after: bool = False


def find_patterns(items: list[Item], bare_dags: bool = True) -> Iterator[WrittenPattern]:
    """The patterns among the items, at any depth.

    A dag that is in neither a list nor a ``Pat`` counts only if ``bare_dags`` is true. Callers pass
    false where such a dag may be a pattern's result.
    """
    for index, item in enumerate(items):
        if isinstance(item, TdToken):
            continue
        if item.is_dag and item.opened:
            if bare_dags and is_pattern(item) and not _is_result_field(items, index):
                yield _written([item], [], item)
        elif item.bracket == "[" and (dags := _pattern_list(item)):
            yield _written(dags, [], item)
        elif item.bracket == "<" and item.head:
            yield from _patterns_in_arguments(item)
        else:
            yield from find_patterns(item.items, bare_dags and item.opened)


def pat_of(call: Brackets) -> WrittenPattern | None:
    """The pattern and result of ``Pat<...>``, or of a class such as ``MyPat<(dag), ...>``."""
    name = call.head or ""
    if "Pat" not in name or _NOT_SELECTION.search(name) or re.search("Pat(Frag|Leaf)", name):
        return None
    parts = call.parts()
    source, result = (parts[index] if index < len(parts) else [] for index in (0, 1))
    dag = brackets_of(source[:1], "(")
    if dag is None or not dag.is_dag or operator_of(dag) in _OPERAND_LISTS:
        return None
    listed = brackets_of(result, "[")
    results = [
        item for item in (listed.items if listed else result[:1]) if isinstance(item, Brackets)
    ]
    return _written([dag], results, dag)._replace(end=call.end)


def operator_of(dag: Brackets) -> str | None:
    first = dag.items[0] if dag.items and dag.opened else None
    if isinstance(first, TdToken):
        return first.text.partition(":")[0].strip() or None
    return first.head if first and first.bracket == "<" else None


def is_operation(name: str) -> bool:
    return name not in _OPERAND_LISTS and name not in _COMBINE_RULE_PARTS


def is_value_type(name: str) -> bool:
    return _VALUE_TYPE.fullmatch(name) is not None


def operand_of(word: TdToken) -> tuple[str, str | None] | None:
    """The name and type in ``type:$name``."""
    written_type, dollar, name = word.text.partition("$")
    if not dollar or word.text[0] in '"[':
        return None
    return name, written_type.strip(" \t\n:?") or None


def describe(
    written: WrittenPattern,
    text: str,
    kind: PatternKind,
    name: str | None,
    place: Place,
    type_parameters: Collection[str] = (),
) -> Pattern:
    """A `WrittenPattern` converted to a `Pattern`. An ellipsis marks each truncated end."""
    contents = _Contents(type_parameters)
    for dag in written.dags:
        contents.add(dag, None)
    selected = _Contents(type_parameters)
    for dag in written.results:
        selected.add(dag, None)
    source = _spell(written.dags, text)
    if written.cut_before:
        source = f"{CUT} {source}"
    if written.cut_after:
        source = f"{source} {CUT}"
    result = _spell(written.results, text) or None
    if result and not written.results[-1].closed:
        result = f"{result} {CUT}"
    return Pattern(
        kind,
        name,
        source,
        place,
        result,
        operators=tuple(contents.operators),
        types=tuple(contents.types | selected.types),
        operands=tuple(contents.operands.items()) if kind == "template" else (),
    )


def parameters(header: Brackets) -> dict[str, str | None]:
    """Maps the name of each template argument to its type; to None if the type is not one word."""
    found = {}
    for part in header.parts():
        if len(part) > 1 and isinstance(part[1], TdToken):
            found[part[1].text] = part[0].text if isinstance(part[0], TdToken) else None
    return found


def type_parameters(declared: Mapping[str, str | None]) -> set[str]:
    return {name for name, declared_type in declared.items() if declared_type == "ValueType"}


class _Contents:
    """Collects the distinct operators, types and operands of dags, in source order."""

    def __init__(self, type_parameters: Collection[str]) -> None:
        self.type_parameters = type_parameters
        self.operators: dict[tuple[str, str | None], None] = {}
        self.types: dict[str, None] = {}
        self.operands: dict[str, str | None] = {}

    def add(self, group: Brackets, cast: str | None) -> None:
        operator = operator_of(group) if group.is_dag else None
        is_cast = operator is not None and self._note_type(operator)
        if operator and not is_cast:
            self.operators[operator, cast] = None
        for item in group.items[1:] if operator else group.items:
            if isinstance(item, Brackets):
                self.add(item, operator if is_cast else None)
            elif "$" in item.text and (operand := operand_of(item)):
                name, written_type = operand
                self.operands[name] = self.operands.get(name) or written_type
                self._note_type(written_type or "")

    def _note_type(self, name: str) -> bool:
        is_type = name in self.type_parameters or is_value_type(name)
        if is_type:
            self.types[name] = None
        return is_type


def _spell(dags: list[Brackets], text: str) -> str:
    return ", ".join(spelling(text, dag.start, dag.end) for dag in dags)


def _written(dags: list[Brackets], results: list[Brackets], outer: Brackets) -> WrittenPattern:
    return WrittenPattern(dags, results, outer.start, outer.end, not outer.opened, not outer.closed)


def _patterns_in_arguments(call: Brackets) -> Iterator[WrittenPattern]:
    name = call.head or ""
    if pat := pat_of(call):
        yield pat
    else:
        # In Pat<pattern, (ADD ...)>, the only literal dag is the result, not a pattern.
        may_be_result = name.endswith(("Pat", "Pattern")) or _NOT_SELECTION.search(name)
        yield from find_patterns(call.items, not may_be_result)


def is_pattern(dag: Brackets) -> bool:
    """Whether a dag has a ``$name`` operand, and is not an operand list or a result instruction."""
    if not is_operation(operator_of(dag) or ""):
        return False
    for item in walk(dag.items):
        if isinstance(item, TdToken) and operand_of(item):
            return True
        if isinstance(item, Brackets) and item.head == "!cast<Instruction>":
            break
    return False


def _is_result_field(items: list[Item], index: int) -> bool:
    field = items[index - 2] if index >= 2 else None
    return isinstance(field, TdToken) and _NOT_SELECTION.search(field.text) is not None


def _pattern_list(group: Brackets) -> list[Brackets]:
    """The dags of a list if they form a pattern; empty otherwise, as for a list of registers."""
    dags = [item for item in group.items if isinstance(item, Brackets) and item.is_dag]
    is_lone_node = len(dags) == 1 and len(dags[0].items) == 1 and group.whole
    return dags if is_lone_node or any(map(is_pattern, dags)) else []


def find_templates(text: str, path: str) -> list[Pattern]:
    """The pattern templates of one ``.td`` file, each named after its class or multiclass."""
    if "$" not in text and "[(" not in text:
        return []
    templates = []
    counted, line = 0, 1
    for start, limit in pairwise([*_class_starts(text), len(text)]):
        if not _MAY_HOLD_PATTERN.search(text, start, limit):
            continue
        name, declared, rest = class_header(_statement(text, start, limit, path))
        types = type_parameters(declared)
        for written in find_patterns(rest):
            line += text.count("\n", counted, written.start)
            counted = written.start
            place = Place(path, line)
            templates.append(describe(written, text, "template", name, place, types))
    return templates


def class_header(items: list[Item]) -> tuple[str | None, dict[str, str | None], list[Item]]:
    """A class or multiclass statement's name, template arguments, and remaining items."""
    header = items[1] if len(items) > 1 else None
    if isinstance(header, Brackets):
        return header.head, parameters(header), items[2:]
    return source_text.name_of(items[1:2]), {}, items[2:]


def _statement(text: str, start: int, limit: int, path: str) -> list[Item]:
    try:
        return source_text.parse_statement(text, start, limit)
    except source_text.LimitError as error:
        raise InputError(path, text.count("\n", 0, error.offset) + 1, str(error)) from None


def _class_starts(text: str) -> Iterator[int]:
    for found in _CLASS_KEYWORD.finditer(text):
        if found["keyword"]:
            start = found.start()
            if text.endswith(_MULTI, 0, start):
                start -= len(_MULTI)
            if not re.match(r"[\w$.]", text[start - 1 : start]):
                yield start
