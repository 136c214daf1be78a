"""``query tuning``: the fields of the tuning structs, and the flags, that GCC has for a CPU."""

from collections import defaultdict
from dataclasses import dataclass

from mddb.answer import Answer
from mddb.catalog.scope import Scope
from mddb.description.place import Place
from mddb.names import required_names, some
from mddb.questions.listings import whole
from mddb.questions.listings.sources import cpus
from mddb.recog.tunings import TuningField, tuning_fields


@dataclass(frozen=True, kw_only=True)
class TuningRow:
    """A tuning field: the ``value`` that GCC works with, and how it is ``written``."""

    source: str
    cpus: list[str]
    name: str
    value: int | float | str | None
    written: str | None
    where: Place


def tuning(scope: Scope, term: str | None = None) -> Answer[TuningRow]:
    ports = {each.name: each.id for each in scope.sources if each.compiler == "gcc"}
    found: defaultdict[tuple[str, str], dict[TuningField, list[str]]] = defaultdict(dict)
    for row in cpus(scope):
        if row.source in ports:
            for name, field in tuning_fields(scope.db, ports[row.source], row.cpu).items():
                found[row.source, name].setdefault(field, []).append(row.cpu)
    rows = [
        TuningRow(source=source, cpus=on, name=name, value=value, written=written, where=place)
        for (source, name), fields in found.items()
        for (value, written, place), on in fields.items()
    ]
    notes = [] if ports else ["only GCC has tuning structures"]
    if unread := ports.keys() - {row.source for row in rows}:
        notes.append(f"mddb cannot read a tuning for {some(sorted(unread))}, so it is unknown")
    if term is not None and rows:
        names = {row.name for row in rows}
        parts = {name for name in names if f".{term}." in f".{name}.".replace("[", ".[")}
        wanted = parts or required_names(term, names, "field", notes)
        rows = [row for row in rows if row.name in wanted]
    return whole(scope, TuningRow, rows, notes)
