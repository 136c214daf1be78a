"""A GCC source's reservations, with what the rules say about them."""

from collections import defaultdict
from typing import NamedTuple

from mddb.audit.finding import Related
from mddb.catalog.reader import Reader, remembered


class Declared(NamedTuple):
    """``reached`` is whether some instruction can get it; ``models`` goes by its own condition."""

    id: int
    name: str
    path: str
    where: str
    latency: int | None
    regexp: str | None
    has_condition: bool
    reached: bool
    models: frozenset[int]

    @property
    def labelled(self) -> str:
        return f"{self.name} (latency {'unknown' if self.latency is None else self.latency})"

    @property
    def related(self) -> Related:
        return Related(self.name, self.where)


@remembered
def reservations(db: Reader, source_id: int) -> dict[int, Declared]:
    """By class id, in reading order. Those that a partial source only names are left out."""
    models = defaultdict(set)
    for class_id, model_id in db.rows("audit/reservation_models", source=source_id):
        models[class_id].add(model_id)
    rows = db.rows("audit/reservation_facts", source=source_id)
    return {row[0]: Declared._make((*row, frozenset(models[row[0]]))) for row in rows}
