"""Reads the passages of an excerpt that come from one TableGen file."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mddb.errors import InputError
from mddb.ingest.excerpt.llvm_records import LlvmRecords
from mddb.ingest.excerpt.td.instructions import (
    defined_patterns,
    instruction_patterns,
    read_instruction,
    read_operand_type,
    templates,
)
from mddb.ingest.excerpt.td.scheduling import read_itineraries, read_scheduling
from mddb.ingest.excerpt.td.statements import (
    Arguments,
    StatementReader,
    WrittenDef,
    WrittenStatement,
    definition_of,
    uses_variables,
)
from mddb.ingest.hit_lists import Passage
from mddb.ingest.llvm.tablegen.source_text import Brackets, Item, LimitError, TdToken, name_of, walk
from mddb.ingest.llvm.tablegen.written_patterns import class_header

_BASES = ("InstrStage", "InstrItinData")
# A wrapper class, or a use of one, with more tokens and bracket groups than this is not expanded.
# Without a limit, nested wrapper classes could double in size at each level.
_MOST_ITEMS = 500


class WrapperClasses:
    """Expands a file's wrapper classes, which only pass arguments to InstrStage or InstrItinData.

    After ``class S<int n> : InstrStage<n, [ALU]>;``, ``S<2>`` expands to ``InstrStage<2, [ALU]>``.
    """

    def __init__(self) -> None:
        self._declared: dict[str, tuple[dict[str, list[Item]], Brackets]] = {}

    def declare(self, statement: WrittenStatement) -> bool:
        """Remember the statement if it declares a wrapper class, and return whether it does."""
        if statement.keyword != "class" or not statement.finished:
            return False
        name, _, rest = class_header(statement.items)
        match self.expanded(rest):
            case [TdToken(text=":"), Brackets(whole=True) as parent, TdToken(text=";")]:
                if not name or parent.head not in _BASES or _is_large(parent):
                    return False
            case _:
                return False
        header = statement.items[1]
        parts = header.parts() if isinstance(header, Brackets) else []
        self._declared[name] = {name_of(x[1:2]) or "": x[3:] for x in parts}, parent
        return True

    def expanded(self, items: list[Item]) -> list[Item]:
        """The items, with each use of a wrapper class replaced by its parent class."""
        return list(map(self._expanded_item, items)) if self._declared else items

    def _expanded_item(self, item: Item) -> Item:
        if isinstance(item, TdToken):
            return item
        item = replace(item, items=self.expanded(item.items))
        if item.head not in self._declared or not item.whole or _is_large(item):
            return item
        defaults, parent = self._declared[item.head]
        arguments = Arguments(item, *defaults)
        values = {name: arguments[name] or default for name, default in defaults.items()}
        if not all(values.values()):
            return item
        return replace(
            parent, start=item.start, end=item.end, items=_substituted(parent.items, values)
        )


def _is_large(group: Brackets) -> bool:
    return any(count > _MOST_ITEMS for count, _ in enumerate(walk(group.items)))


def _substituted(items: list[Item], values: dict[str, list[Item]]) -> list[Item]:
    """The items, with each parameter replaced by its value."""
    bound: list[Item] = []
    for item in items:
        if isinstance(item, TdToken):
            bound += values.get(item.text, [item])
        else:
            bound.append(replace(item, items=_substituted(item.items, values)))
    return bound


_NOTHING_TO_READ = re.compile(r"[\s\]>});,]*+(?://.*)?")


def read(passages: Iterable[Passage], keeps_indentation: bool, records: LlvmRecords) -> None:
    reader, wrappers = StatementReader(keeps_indentation), WrapperClasses()
    for passage in passages:
        passage.understand_lines(_NOTHING_TO_READ)
        try:
            for statement in reader.read(passage):
                if wrappers.declare(statement):
                    passage.understand(statement.start, statement.end)
                else:
                    items = wrappers.expanded(statement.items)
                    _read_statement(statement._replace(items=items), passage, records)
        except LimitError as error:
            raise InputError.at(passage.place_at(error.offset), str(error)) from None


def _read_statement(statement: WrittenStatement, passage: Passage, records: LlvmRecords) -> None:
    read_itineraries(statement, passage, records)
    definition = _standalone_definition(statement, passage)
    if definition and _read_definition(definition, passage, records):
        passage.understand(statement.start, statement.end)
        return
    records.patterns += templates(statement, passage)
    if statement.keyword.endswith("class") and statement.scope.owner:
        passage.understand(statement.start, statement.items[1].end)


def _standalone_definition(statement: WrittenStatement, passage: Passage) -> WrittenDef | None:
    """The statement as a definition, if it is a ``def`` that seems to be outside any multiclass."""
    if statement.keyword != "def" or statement.scope.owner:
        return None
    definition = definition_of(statement, passage.place_at(statement.start))
    if definition is None or statement.scope.outermost:
        return definition
    is_suffix = (definition.name or "").startswith("_")
    return None if is_suffix or _is_computed(statement) else definition


def _is_computed(statement: WrittenStatement) -> bool:
    """Whether a statement uses variables, ``#`` or ``!cast``, as statements in a multiclass do."""
    return uses_variables(statement.items, statement.scope) or any(
        item.text == "#" if isinstance(item, TdToken) else _is_cast(item)
        for item in walk(statement.items)
    )


def _is_cast(group: Brackets) -> bool:
    return (group.head or "").startswith("!cast")


def _read_definition(definition: WrittenDef, passage: Passage, records: LlvmRecords) -> bool:
    patterns = list(defined_patterns(definition, passage))
    recorded = read_scheduling(definition, records) or read_operand_type(definition, records)
    if not (recorded or patterns) and read_instruction(definition, records):
        recorded = True
        patterns += instruction_patterns(definition, passage)
    records.patterns += patterns
    return recorded or bool(patterns)
