"""The queries that list what is stored. A long answer is yielded in pages, as it is computed."""

import gc
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from mddb.answer import Answer, Pages, Row
from mddb.catalog.caveats import caveats
from mddb.catalog.scope import Scope
from mddb.catalog.sources import Source

PAGE = 500

Item = TypeVar("Item")


def whole(scope: Scope, shape: type[Row], rows: list[Row], notes: list[str]) -> Answer[Row]:
    """The rows as a one-page answer, with the caveats of the sources that gave rows.

    If there are no rows, the caveats of every source are included.
    """
    names = {vars(row)["source"] for row in rows}
    answering = [source for source in scope.sources if source.name in names or not names]
    return Answer(shape, rows, [*notes, *caveats(scope, answering)])


def paged(
    scope: Scope, shape: type[Row], rows_of: Callable[[Source], Iterable[Row]], notes: list[str]
) -> Pages[Row]:
    """The rows of each source in turn, in pages. A page is empty only if there are no rows at all.

    Each page has the notes so far, with the caveats of the sources that have given rows.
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
        if count > 4 * PAGE and len(scope.sources) > 1:
            scope.db.memory.clear()  # otherwise the cache would grow to hold every source
            gc.collect()  # free the cache's reference cycles now; automatic collection is rare
    yield Answer(shape, page, notes if page else [*notes, *caveats(scope, scope.sources)])


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, PAGE)):
        yield chunk
