"""Long listings come in pages, so that the first rows need not wait for the last."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from mddb.answer import Answer, Pages, Row
from mddb.catalog.caveats import caveats
from mddb.catalog.scope import Scope
from mddb.catalog.sources import Source

PAGE = 500

Item = TypeVar("Item")


def pages(
    scope: Scope, shape: type[Row], rows_of: Callable[[Source], Iterable[Row]], notes: list[str]
) -> Pages[Row]:
    """The rows of each source in turn. Only a listing without rows has an empty page.

    A page has the notes so far, with the caveats of the sources that gave rows or else of all.
    """
    page: list[Row] = []
    for source in scope.sources:
        count = 0
        for count, row in enumerate(rows_of(source), 1):
            if len(page) == PAGE:
                yield Answer(shape, page, notes)
                page = []
            if count == 1:
                notes = [*notes, *caveats(scope, [source])]
            page.append(row)
        if count > PAGE and len(scope.sources) > 1:
            scope.db.memory.clear()  # or it would grow to hold every source
    yield Answer(shape, page, notes if page else [*notes, *caveats(scope, scope.sources)])


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, PAGE)):
        yield chunk
