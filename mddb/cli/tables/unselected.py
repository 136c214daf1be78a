"""Keeps out of an overview the GCC models that no ``-mtune`` selects."""

from collections import defaultdict

from mddb.database import Database
from mddb.names import counted, some


class Unselected:
    """Their numbers would pass for those of the real CPU of that name."""

    def __init__(self, db: Database, source: str | None, cpu: tuple[str, ...]) -> None:
        self._models: dict[str, set[str | None]] = defaultdict(set)
        self._hidden: dict[tuple[str, str | None], None] = {}
        for row in [] if cpu else db.cpus(source=source):
            if row.kind == "tune":
                self._models[row.source].add(row.model)

    def hides(self, source: str, model: str | None) -> bool:
        hidden = model is not None and source in self._models and model not in self._models[source]
        if hidden:
            self._hidden[source, model] = None
        return hidden

    def remarks(self) -> list[str]:
        count, sources = counted(len(self._hidden), "model"), some(s for s, _ in self._hidden)
        return [f"Left out: {count} of {sources} that no -mtune selects."] if self._hidden else []
