"""The facts stored from a GCC port's C code: issue rates, scheduler hooks and bypass guards.

LLVM sources have none of these, nor do ports that were ingested without their C files.
"""

import json
from typing import Any

from mddb.catalog.entities import load_all
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source
from mddb.description.port_code import EVERY_CPU, CEnumerator, CFunction, FunctionPurpose, IssueRate
from mddb.relations import group_by


def issue_rate(db: Reader, source: Source, cpu: str) -> IssueRate | None:
    """The issue rate of a CPU, or None if unknown. ``cpu`` must be spelled as in the source."""
    rates = _issue_rates(db, source.id)
    return rates.get(cpu) or rates.get(EVERY_CPU)


def hooks(db: Reader, source: Source, *purposes: FunctionPurpose) -> list[CFunction]:
    """The port's functions for these purposes."""
    return [each for each in load_all(db, CFunction, source.id) if each.purpose in purposes]


@remembered
def stored(db: Reader, source_id: int, name: str) -> Any:
    """The parsed C definition of ``name``, in the form that `mddb.port_c` runs, or None."""
    found = db.column("assembly/c_code", source=source_id, name=name)
    return _as_tuples(json.loads(found[0])) if found else None


def guard(db: Reader, source: Source, name: str) -> CFunction | None:
    """The definition of a guard, by its name as the bypass writes it."""
    return next((each for each in hooks(db, source, "guard") if each.name == name), None)


def undefined_guards(db: Reader, source: Source) -> list[str]:
    """The guards that neither the port nor recog.cc defines. Doubtful cases are not listed."""
    return db.column("store/details", source=source.id, kind="undefined_guard")


def missing_tune_table(db: Reader, source: Source) -> str | None:
    """The path of the port's table of -mtune names, if that file was missing at ingest."""
    paths = db.column("store/details", source=source.id, kind="missing_tune_table")
    return next(iter(paths), None)


def cast_enums(db: Reader, source: Source) -> dict[str, list[CEnumerator]]:
    """For each attribute that is cast from a C enum, that enum's members in order of value."""
    return dict(group_by(load_all(db, CEnumerator, source.id), lambda each: each.attribute))


def _as_tuples(code: Any) -> Any:
    return tuple(map(_as_tuples, code)) if type(code) is list else code


@remembered
def _issue_rates(db: Reader, source_id: int) -> dict[str, IssueRate]:
    return {each.cpu: each for each in load_all(db, IssueRate, source_id)}
