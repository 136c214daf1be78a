"""Splits TableGen text into statements, and works out what is known to surround each."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from mddb.ingest.excerpt.passage import Passage
from mddb.ingest.llvm.evaluate.values import MAX_NESTING
from mddb.ingest.llvm.source import source_text
from mddb.ingest.llvm.source.source_text import Group, Item, Word, name_of, split_at_commas, walk
from mddb.ingest.llvm.source.templates import class_header

MAX_NAMES_IN_SCOPE = 1000

_RECORDS = frozenset({"def", "defm", "class", "multiclass"})
_ENCLOSING = frozenset({"let", "foreach", "if", "else", "defset"})
_KEYWORDS = _RECORDS | _ENCLOSING | {"defvar", "include"}

Fields = Mapping[str, list[Item]]


class Scope(NamedTuple):
    """``owner`` is the class or multiclass that holds a statement, ``inferred`` if across a gap.

    ``outermost`` says that no unseen multiclass or loop can hold it.
    """

    owner: str | None = None
    inferred: bool = False
    outermost: bool = False
    variables: Mapping[str, str | None] = MappingProxyType({})
    lets: Fields = MappingProxyType({})


class Statement(NamedTuple):
    """``items`` start with the keyword. Text whose beginning is missing has keyword ``""``."""

    keyword: str
    items: list[Item]
    finished: bool
    scope: Scope

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end

    @property
    def body(self) -> Group | None:
        return source_text.group_of(self.items[-1:], "{")


class StatementReader:
    """Reads the passages of one file in order, remembering the class that was left open."""

    def __init__(self, keeps_indentation: bool) -> None:
        self._keeps_indentation = keeps_indentation
        self._open: Statement | None = None

    def read(self, passage: Passage) -> Iterator[Statement]:
        """The statements that hold content; those that only enclose others become their scope."""
        for chain in _chains(source_text.parse(passage.text)):
            yield from self._unfold(chain, self._scope_above(chain, passage), passage)

    def _scope_above(self, chain: list[Statement], passage: Passage) -> Scope:
        first = chain[0]
        begins_record = len(chain) > 1 or first.keyword in _RECORDS or _encloses(first)
        at_margin = self._keeps_indentation and passage.is_at_margin(first.start)
        closes = first.body is not None and not first.body.opened
        if at_margin and (begins_record or closes):
            self._open = None
            return Scope(outermost=True)
        if self._open is None:
            return Scope()
        above = self._open.scope._replace(inferred=True, outermost=False, lets={})
        if chain[-1].keyword.endswith("class") or (begins_record and self._open.keyword == "class"):
            self._open = None
            return Scope()
        is_inside = not begins_record or any(uses_variables(each.items, above) for each in chain)
        return above if is_inside else Scope()

    def _unfold(
        self, chain: list[Statement], scope: Scope, passage: Passage
    ) -> Iterator[Statement]:
        for statement in chain:
            body = statement.body
            scope = _inside(statement, scope)
            if len(scope.lets) + len(scope.variables) > MAX_NAMES_IN_SCOPE:
                message = f"more names are in scope than the limit of {MAX_NAMES_IN_SCOPE:,}"
                raise source_text.LimitError(statement.start, message)
            if statement.keyword.endswith("class"):
                self._open = None if statement.finished else statement._replace(scope=scope)
            if statement is chain[-1] and not _encloses(statement):
                yield statement._replace(scope=scope)
                continue
            passage.understand(statement.start, body.start if body else statement.end)
            for inner in _chains(body.items) if body else ():
                yield from self._unfold(inner, scope, passage)


def uses_variables(items: list[Item], scope: Scope) -> bool:
    """Whether the text needs values that only a multiclass or a loop round it can give."""
    return any(
        isinstance(item, Word)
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


def body_fields(body: Group) -> dict[str, list[Item]]:
    """What the finished ``let`` statements of a record's body set."""
    fields: dict[str, list[Item]] = {}
    for *_, statement in _chains(body.items):
        if statement.keyword == "let" and statement.finished:
            fields |= assignments(statement.items[1:-1])
    return fields


def _is_word(items: list[Item], *texts: str) -> bool:
    return len(items) == 1 and isinstance(items[0], Word) and items[0].text in texts


def _encloses(statement: Statement) -> bool:
    if statement.keyword == "multiclass":
        return statement.body is not None
    return statement.keyword in _ENCLOSING and (
        statement.body is not None or _is_word(statement.items[-1:], "in", "then")
    )


def _inside(statement: Statement, scope: Scope) -> Scope:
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


def _chains(items: list[Item]) -> Iterator[list[Statement]]:
    """Each statement, after the ``let ... in`` and its like that apply to it alone."""
    chain: list[Statement] = []
    for statement in _split(items):
        chain.append(statement)
        if statement.body or not _encloses(statement) or len(chain) > MAX_NESTING:
            yield chain
            chain = []
    if chain:
        yield chain


def _split(items: list[Item]) -> Iterator[Statement]:
    keyword = ""
    gathered: list[Item] = []
    for item in items:
        word = item.text if isinstance(item, Word) else None
        if gathered and (word in _KEYWORDS or _starts_loose_text(item, gathered)):
            yield Statement(keyword, gathered, False, Scope())
            gathered = []
        if not gathered:
            keyword = word if word in _KEYWORDS else ""
        gathered.append(item)
        if word == ";" or _is_body(item, keyword, gathered):
            yield Statement(keyword, gathered, isinstance(item, Word) or item.closed, Scope())
            gathered = []
    if gathered:
        yield Statement(keyword, gathered, False, Scope())


def _starts_loose_text(item: Item, gathered: list[Item]) -> bool:
    is_brace = isinstance(item, Group) and item.bracket == "{"
    return not is_brace and _is_word(gathered[-1:], "in", "then")


def _is_body(item: Item, keyword: str, gathered: list[Item]) -> bool:
    """Braces also hold bits, as in ``let Inst{3-0} = {0, 1, 0, 1}``."""
    if not isinstance(item, Group) or item.bracket != "{":
        return False
    return keyword != "let" or not item.opened or _is_word(gathered[-2:-1], "in")
