"""Splits an excerpt of TableGen into statements, finds each one's scope, and reads values.

The functions that read values return None for a value that is truncated or computed.
"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from mddb.description.place import Place
from mddb.ingest.hit_lists import Passage
from mddb.ingest.llvm.tablegen import source_text
from mddb.ingest.llvm.tablegen.source_text import (
    Brackets,
    Item,
    TdToken,
    brackets_of,
    integer_of,
    name_of,
    split_at_commas,
    walk,
)
from mddb.ingest.llvm.tablegen.values import MAX_NESTING
from mddb.ingest.llvm.tablegen.written_patterns import class_header

MAX_NAMES_IN_SCOPE = 1000

_RECORDS = frozenset({"def", "defm", "class", "multiclass"})
_ENCLOSING = frozenset({"let", "foreach", "if", "else", "defset"})
_KEYWORDS = _RECORDS | _ENCLOSING | {"defvar", "include"}

WrittenValue = list[Item]
Fields = Mapping[str, WrittenValue]


class LexicalScope(NamedTuple):
    """The scope of a statement, as far as the excerpt shows it.

    ``owner``: the name of the enclosing class or multiclass.
    ``inferred``: whether ``owner`` is a guess, because lines between it and here are missing.
    ``outermost``: whether it is certain that nothing outside the excerpt encloses the statement.
    ``variables``: the template parameters and loop variables, with their types.
    ``lets``: the fields that enclosing ``let`` statements set.
    """

    owner: str | None = None
    inferred: bool = False
    outermost: bool = False
    variables: Mapping[str, str | None] = MappingProxyType({})
    lets: Fields = MappingProxyType({})


class WrittenStatement(NamedTuple):
    """A statement's tokens, keyword first. The keyword is ``""`` if the start is missing."""

    keyword: str
    items: list[Item]
    finished: bool
    scope: LexicalScope = LexicalScope()

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end

    @property
    def body(self) -> Brackets | None:
        return brackets_of(self.items[-1:], "{")


class StatementReader:
    """Reads the passages of one file in order.

    A passage is a run of consecutive lines. If one ends inside a class or multiclass, statements in
    later passages that seem to belong to that class or multiclass are given its scope.
    """

    def __init__(self, keeps_indentation: bool) -> None:
        self._keeps_indentation = keeps_indentation
        self._open: WrittenStatement | None = None

    def read(self, passage: Passage) -> Iterator[WrittenStatement]:
        """A passage's innermost statements, each with its scope.

        An enclosing ``let``, loop or multiclass is not yielded, but is recorded in that scope.
        """
        for nested in _nestings(source_text.parse(passage.text)):
            yield from self._unfold(nested, self._scope_above(nested, passage), passage)

    def _scope_above(self, nested: list[WrittenStatement], passage: Passage) -> LexicalScope:
        """The scope of a passage's top-level statement, inferred from earlier passages."""
        first = nested[0]
        begins_record = len(nested) > 1 or first.keyword in _RECORDS or _encloses(first)
        at_margin = self._keeps_indentation and passage.is_at_margin(first.start)
        closes = first.body is not None and not first.body.opened
        if at_margin and (begins_record or closes):
            self._open = None
            return LexicalScope(outermost=True)
        if self._open is None:
            return LexicalScope()
        above = self._open.scope._replace(inferred=True, outermost=False, lets={})
        if nested[-1].keyword.endswith("class") or (
            begins_record and self._open.keyword == "class"
        ):
            self._open = None
            return LexicalScope()
        is_inside = not begins_record or any(uses_variables(each.items, above) for each in nested)
        return above if is_inside else LexicalScope()

    def _unfold(
        self, nested: list[WrittenStatement], scope: LexicalScope, passage: Passage
    ) -> Iterator[WrittenStatement]:
        """The innermost statements of a `let`, loop or multiclass, each with its scope."""
        for statement in nested:
            body = statement.body
            scope = _inside(statement, scope)
            if len(scope.lets) + len(scope.variables) > MAX_NAMES_IN_SCOPE:
                message = f"more names are in scope than the limit of {MAX_NAMES_IN_SCOPE:,}"
                raise source_text.LimitError(statement.start, message)
            if statement.keyword.endswith("class"):
                self._open = None if statement.finished else statement._replace(scope=scope)
            if statement is nested[-1] and not _encloses(statement):
                yield statement._replace(scope=scope)
                continue
            passage.understand(statement.start, body.start if body else statement.end)
            for inner in _nestings(body.items) if body else ():
                yield from self._unfold(inner, scope, passage)


def uses_variables(items: list[Item], scope: LexicalScope) -> bool:
    """Whether the items use ``NAME``, a template parameter or a loop variable."""
    return any(
        isinstance(item, TdToken)
        and (
            item.text == "NAME" or item.text.partition(":")[0].partition(".")[0] in scope.variables
        )
        for item in walk(items)
    )


def assignments(items: list[Item]) -> dict[str, list[Item]]:
    """The ``name = value`` pairs of a ``let``."""
    return {
        name: part[2:]
        for part in split_at_commas(items)
        if (name := name_of(part[:1])) and _is_word(part[1:2], "=") and part[2:]
    }


def body_fields(body: Brackets) -> dict[str, list[Item]]:
    """The fields that the complete ``let`` statements in a record's body set."""
    fields: dict[str, list[Item]] = {}
    for *_, statement in _nestings(body.items):
        if statement.keyword == "let" and statement.finished:
            fields |= assignments(statement.items[1:-1])
    return fields


def _is_word(items: list[Item], *texts: str) -> bool:
    return len(items) == 1 and isinstance(items[0], TdToken) and items[0].text in texts


def _encloses(statement: WrittenStatement) -> bool:
    if statement.keyword == "multiclass":
        return statement.body is not None
    return statement.keyword in _ENCLOSING and (
        statement.body is not None or _is_word(statement.items[-1:], "in", "then")
    )


def _inside(statement: WrittenStatement, scope: LexicalScope) -> LexicalScope:
    """The scope within a statement."""
    items = statement.items
    if statement.keyword.endswith("class"):
        name, parameters, _ = class_header(items)
        return scope._replace(owner=name, inferred=False, variables=parameters)
    if statement.keyword == "foreach" and (variable := name_of(items[1:2])):
        return scope._replace(variables={**scope.variables, variable: None})
    if statement.keyword == "let" and _encloses(statement):
        header = items[1 : -2 if statement.body else -1]
        return scope._replace(lets={**scope.lets, **assignments(header)})
    return scope


def _nestings(items: list[Item]) -> Iterator[list[WrittenStatement]]:
    """A list for each statement: the headers that enclose it without braces, then the statement.

    A header is a ``let ... in``, ``foreach ... in`` or ``if ... then``. For example,
    ``let A = 1 in def X;`` gives one list, holding ``let A = 1 in`` and ``def X;``.
    """
    nested: list[WrittenStatement] = []
    for statement in _split(items):
        nested.append(statement)
        if statement.body or not _encloses(statement) or len(nested) > MAX_NESTING:
            yield nested
            nested = []
    if nested:
        yield nested


def _split(items: list[Item]) -> Iterator[WrittenStatement]:
    keyword = ""
    gathered: list[Item] = []
    for item in items:
        word = item.text if isinstance(item, TdToken) else None
        if gathered and (word in _KEYWORDS or _starts_unbraced_body(item, gathered)):
            yield WrittenStatement(keyword, gathered, False)
            gathered = []
        if not gathered:
            keyword = word if word in _KEYWORDS else ""
        gathered.append(item)
        if word == ";" or _is_body(item, keyword, gathered):
            yield WrittenStatement(keyword, gathered, isinstance(item, TdToken) or item.closed)
            gathered = []
    if gathered:
        yield WrittenStatement(keyword, gathered, False)


def _starts_unbraced_body(item: Item, gathered: list[Item]) -> bool:
    """Whether the item follows an `in` or `then`, and is not a body in braces."""
    is_brace = isinstance(item, Brackets) and item.bracket == "{"
    return not is_brace and _is_word(gathered[-1:], "in", "then")


def _is_body(item: Item, keyword: str, gathered: list[Item]) -> bool:
    """Whether the item is a body in braces. The braces in ``let Inst{1-0} = {0, 1}`` are not."""
    if not isinstance(item, Brackets) or item.bracket != "{":
        return False
    return keyword != "let" or not item.opened or _is_word(gathered[-2:-1], "in")


class Arguments:
    """The arguments of ``Class<...>``, looked up by the parameter names in ``declared``."""

    def __init__(self, call: Brackets | None, *declared: str) -> None:
        parts = finished_parts(call) if call else []
        named = assignments(call.items) if call and call.closed else {}
        positional = [part for part in parts if not assignments(part)]
        self._values = dict(zip(declared, positional, strict=False)) | named
        self._complete = call is None or call.closed

    def __getitem__(self, name: str) -> WrittenValue:
        return self._values.get(name, [])

    def takes_default(self, name: str) -> bool:
        return self._complete and name not in self._values


class WrittenDef(NamedTuple):
    """A ``def`` as written: its parent classes and the fields that it sets.

    ``name`` is None if the def is anonymous or its name is computed.
    """

    name: str | None
    place: Place
    parents: dict[str, Brackets | None]
    fields: Fields
    statement: WrittenStatement

    @property
    def arguments(self) -> list[WrittenValue]:
        """The template arguments of all the definition's parent classes."""
        return [part for call in self.parents.values() if call for part in call.parts()]

    def field(self, *names: str) -> WrittenValue:
        """The value of a field. ``names`` are the field's names in different versions of LLVM."""
        return next((self.fields[name] for name in names if name in self.fields), [])

    def takes_default(self, *names: str) -> bool:
        """Whether the excerpt shows enough to be sure that the field has its default value."""
        all_shown = self.statement.finished and "SchedModel" in self.statement.scope.lets
        return all_shown and len(self.parents) == 1 and not self.field(*names)


def definition_of(statement: WrittenStatement, place: Place) -> WrittenDef | None:
    items, body = statement.items, statement.body
    colons = (at for at, item in enumerate(items) if isinstance(item, TdToken) and item.text == ":")
    colon = next(colons, None)
    if colon is None:
        return None
    parents: dict[str, Brackets | None] = {}
    for first, *_ in split_at_commas(items[colon + 1 :]):
        if isinstance(first, TdToken):
            parents[first.text] = None
        elif first.head:
            parents[first.head] = first
    fields = {**statement.scope.lets, **(body_fields(body) if body else {})}
    return WrittenDef(name_of(items[1:colon]), place, parents, fields, statement)


def finished_parts(group: Brackets) -> list[WrittenValue]:
    """The comma-separated parts of a group, without the last part if that may be truncated."""
    parts = group.parts()
    last = group.items[-1] if parts and not group.closed else None
    return parts[:-1] if isinstance(last, TdToken) and last.text != "," else parts


def record_name(value: WrittenValue, scope: LexicalScope) -> str | None:
    """The record that a value names. None if it is a variable, or is not a name."""
    name = name_of(value)
    return None if name in scope.variables or name == "NAME" else name


def string_of(value: WrittenValue) -> str | None:
    text = value[0].text if len(value) == 1 and isinstance(value[0], TdToken) else ""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else None


def record_names(value: WrittenValue, scope: LexicalScope) -> tuple[str, ...] | None:
    parts = _elements(value)
    names = tuple(name for part in parts or () if (name := record_name(part, scope)))
    return names if parts is not None and len(names) == len(parts) else None


def integers(value: WrittenValue) -> tuple[int, ...] | None:
    parts = _elements(value)
    numbers = tuple(number for part in parts or () if (number := integer_of(part)) is not None)
    return numbers if parts is not None and len(numbers) == len(parts) else None


def _elements(value: WrittenValue) -> list[WrittenValue] | None:
    group = brackets_of(value, "[")
    return group.parts() if group and group.whole else None
