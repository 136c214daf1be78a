"""`Database`, the library's entry point. Methods import late, so that a lookup starts quickly."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, TypeVarTuple, cast

from mddb.answer import Answer, Pages, Row, joined
from mddb.catalog.caveats import hinting_at_missing_text
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope, needed_sources, scope
from mddb.catalog.sources import Source, one_source
from mddb.catalog.sources import sources as stored_sources
from mddb.errors import MddbError, QueryError
from mddb.loading.opening import open_for_reading
from mddb.store.connection import explain as database_error

if TYPE_CHECKING:
    from mddb import rows
    from mddb.audit.baseline import Baseline
    from mddb.description.timing_table import TimingTable

Names = str | Sequence[str] | None
Folders = str | Path | Sequence[str | Path]
Assume = str | Iterable[str] | Mapping[str, bool]
Progress = Callable[["rows.Ingested", int], None]
_Needs = Callable[[Reader], Iterable[Source]]
_Arguments = TypeVarTuple("_Arguments")
_Name = TypeVar("_Name", bound=str | Path)


class Database:
    """One mddb file: ``path``, else ``$MDDB_DB``, else ``./mddb.sqlite``. `ingest` creates it.

    Terms, ``source`` and ``cpu`` mean what they do on the command line. Where an option may be
    repeated there, the argument is one value or a list.

    A question first reads again the stale sources that it needs, unless ``allow_stale`` is set.
    That runs in the context ``progress()``, whose value is a callback as for `ingest`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        allow_stale: bool = False,
        progress: Callable[[], AbstractContextManager[Progress | None]] = nullcontext,
    ) -> None:
        self.path = Path(path or os.environ.get("MDDB_DB") or "mddb.sqlite")
        self.allow_stale = allow_stale
        self._progress = progress
        self._reader: Reader | None = None
        # Inside `asked_together`, why some stale sources could not be read again.
        self._unreadable: dict[frozenset[str], MddbError] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. The next question opens it again."""
        if self._reader:
            self._reader.connection.close()
            self._reader = None

    def ingest(
        self,
        *paths: str | Path,
        name: str | None = None,
        rev: str | None = None,
        targets: str | Sequence[str] = (),
        update: bool = False,
        include_dirs: Folders = (),
        tblgen: str | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> list[rows.Ingested]:
        """Load descriptions from paths and git URLs or, with no paths, the stale sources again.

        A source that cannot be read does not stop the others: its result holds the ``error``.
        """
        from mddb.loading.ingesting import ingest

        self.close()
        return ingest(
            self.path,
            paths,
            name=name,
            rev=rev,
            targets=_several(targets),
            update=update,
            include_dirs=_several(include_dirs),
            tblgen=tblgen,
            jobs=jobs,
            progress=progress,
        )

    def drop(self, source: str) -> str:
        """Remove one source, and return its whole name."""
        from mddb.loading.ingesting import drop

        with self._reading() as db:
            name = one_source(db, source).name
        self.close()
        drop(self.path, name)
        return name

    def sources(self) -> Answer[rows.SourceRow]:
        """The stored sources, with what each holds."""
        from mddb.questions.listings.sources import sources

        with self._reading() as db:
            return sources(db)

    def summary(
        self, *terms: str, source: Names = None, cpu: Names = None
    ) -> Answer[rows.SummaryRow]:
        """The latencies and throughputs of the terms, or else of the roles, on each CPU."""
        from mddb.questions.summary import summary

        with self._asking(source, cpu) as asked:
            return summary(asked, terms)

    def bypass(
        self,
        producer: str,
        consumer: str,
        *,
        source: Names = None,
        cpu: Names = None,
        assume: Assume = (),
        explain: bool = False,
        unbypassed: bool = False,
        all: bool = False,
    ) -> Answer[rows.BypassRow]:
        """The forwarding rules of each pair; with ``unbypassed``, the cases without one too."""
        from mddb.questions.pair_latency import bypass

        with self._asking(source, cpu) as asked:
            return bypass(
                asked, (producer, consumer), _assumptions(assume), explain, unbypassed, all
            )

    def pair_latency(
        self,
        producer: str,
        consumer: str,
        *,
        source: Names = None,
        cpu: Names = None,
        def_: str | int | None = None,
        use: str | int | None = None,
        assume: Assume = (),
        explain: bool = False,
        all: bool = False,
    ) -> Answer[rows.PairLatencyRow]:
        """The cycles from a producer to a consumer: each case, in the order tested.

        Where a term is a mnemonic, pairs with the same answer share a row, unless ``all`` is given.
        """
        from mddb.questions.pair_latency import pair_latency

        with self._asking(source, cpu) as asked:
            return pair_latency(
                asked, (producer, consumer), (def_, use), _assumptions(assume), explain, all
            )

    def latency(
        self,
        producer: str,
        *,
        source: Names = None,
        cpu: Names = None,
        assume: Assume = (),
        explain: bool = False,
    ) -> Answer[rows.LatencyRow]:
        """What an instruction or class costs by itself."""
        from mddb.questions.latency import latency

        with self._asking(source, cpu) as asked:
            return joined(latency(asked, producer, _assumptions(assume), explain))

    def hazard(
        self,
        first: str,
        second: str,
        *,
        source: Names = None,
        cpu: Names = None,
        assume: Assume = (),
        explain: bool = False,
        all: bool = False,
    ) -> Answer[rows.HazardRow]:
        """The cycles until the second can issue after the first, and the units in its way."""
        from mddb.questions.hazard import hazard

        with self._asking(source, cpu) as asked:
            return hazard(asked, (first, second), _assumptions(assume), explain, all)

    def simulate(
        self,
        *terms: str,
        source: Names = None,
        cpu: Names = None,
        chain: bool = False,
        repeat: int = 1,
        assume: Assume = (),
    ) -> Answer[rows.IssueRow]:
        """When each instruction issues, in order; with ``chain``, each needs the last result."""
        from mddb.questions.simulate import simulate

        with self._asking(source, cpu) as asked:
            return simulate(asked, terms, chain, repeat, _assumptions(assume))

    def analyze(
        self,
        file: str | Path | None = None,
        *,
        text: str | None = None,
        source: Names = None,
        cpu: Names = None,
        function: str | None = None,
        loops: bool = False,
        as_loop: bool = False,
        mc: str | None = None,
        assume: Assume = (),
        explain: bool = False,
        innermost: bool = False,
    ) -> rows.Analysis[Any]:
        """A `LineRow` for each instruction of a file or ``text``, or with ``loops`` a `LoopRow`.

        With ``innermost``, a listing that has loops gives only the innermost, and their lines.
        """
        from mddb.ingest.listing import listing_parts
        from mddb.questions.analyze import Options, analyze

        options = Options(function, loops, as_loop, mc, _assumptions(assume), explain, innermost)
        with self._asking(source, cpu) as asked:
            return analyze(asked, listing_parts(file, text, function), options)

    def check(
        self,
        table: str | Path | None = None,
        *,
        text: str | None = None,
        source: Names = None,
        cpu: Names = None,
        sheet: str | None = None,
        tolerance: float | None = None,
        mc: str | None = None,
        assume: Assume = (),
        units: str | Sequence[str] = (),
        baseline: str | Path | None = None,
        write_baseline: str | Path | None = None,
    ) -> rows.Comparison:
        """A `CheckRow` for each figure of a table's file or ``text``, or of a model ``SOURCE:CPU``.

        Each of ``units`` is ``NAME=UNIT,UNIT``. What ``baseline`` lists is `accepted`.
        """
        from mddb.questions.check import Checker

        accepted = _baseline(baseline, write_baseline)
        with self._comparing(table, text, source, cpu, sheet) as (asked, reference):
            checker = Checker(reference, tolerance, mc, _assumptions(assume), _several(units))
            compared = checker.comparison(asked, checker.models(asked))
        return accepted.checked(compared) if accepted else compared

    def draft(
        self,
        table: str | Path | None = None,
        *,
        name: str,
        text: str | None = None,
        source: Names = None,
        sheet: str | None = None,
        trial: bool = True,
    ) -> rows.Draft:
        """A pipeline description for a GCC port's new core, from a reference as `check` takes it.

        With ``trial``, it is first read and audited in a copy of the port.
        """
        from mddb.draft import draft

        with self._comparing(table, text, source, None, sheet) as (asked, reference):
            return draft(asked, reference, name, trial)

    def check_patch(
        self,
        table: str | Path | None = None,
        *,
        text: str | None = None,
        source: Names = None,
        cpu: Names = None,
        sheet: str | None = None,
        tolerance: float | None = None,
        mc: str | None = None,
        assume: Assume = (),
        units: str | Sequence[str] = (),
    ) -> rows.CheckPatch:
        """The edits that mend `check`'s differences, and add no warning and no difference."""
        from mddb.questions.check import Checker
        from mddb.retiming import check_patch

        with self._comparing(table, text, source, cpu, sheet) as (asked, reference):
            checker = Checker(reference, tolerance, mc, _assumptions(assume), _several(units))
            return check_patch(asked, checker)

    @contextmanager
    def _comparing(
        self,
        table: str | Path | None,
        text: str | None,
        source: Names,
        cpu: Names,
        sheet: str | None,
    ) -> Iterator[tuple[Scope, TimingTable | Scope]]:
        """The scope of a comparison, and its reference: a table, or the scope of another model."""
        from mddb.ingest.timing_table import timing_table
        from mddb.questions.check.join import model_named

        model = table if text is None else None
        with self._reading(lambda db: own.sources if (own := model_named(db, model)) else []):
            pass  # The reference too is read again if it is stale.
        with self._asking(source, cpu) as asked:
            reference = model_named(asked.db, model) or timing_table(table, text, asked.cpus, sheet)
            yield asked, reference

    def cpus(
        self, term: str | None = None, *, source: Names = None, cpu: Names = None
    ) -> Answer[rows.CpuRow]:
        """CPUs and the models that schedule them."""
        from mddb.questions.listings.sources import cpus

        with self._asking(source, cpu) as asked:
            return cpus(asked, term)

    def units(
        self, term: str | None = None, *, source: Names = None, cpu: Names = None
    ) -> Answer[rows.UnitRow]:
        """Functional units and processor resources."""
        from mddb.questions.listings.sources import units

        with self._asking(source, cpu) as asked:
            return units(asked, term)

    def tuning(
        self, term: str | None = None, *, source: Names = None, cpu: Names = None
    ) -> Answer[rows.TuningRow]:
        """The fields of GCC's tuning structs, and its tuning flags."""
        from mddb.questions.listings.sources import tuning

        with self._asking(source, cpu) as asked:
            return tuning(asked, term)

    def reservations(
        self,
        term: str | None = None,
        *,
        source: Names = None,
        cpu: Names = None,
        unit: str | None = None,
    ) -> Answer[rows.ReservationRow]:
        """GCC's reservations in order of declaration, and LLVM's writes."""
        from mddb.questions.listings.classes import reservations

        return joined(pages(self, source, cpu, reservations, term, unit))

    def itineraries(
        self,
        term: str | None = None,
        *,
        source: Names = None,
        cpu: Names = None,
        unit: str | None = None,
    ) -> Answer[rows.ItineraryRow]:
        """LLVM's itinerary entries."""
        from mddb.questions.listings.classes import itineraries

        return joined(pages(self, source, cpu, itineraries, term, unit))

    def instructions(
        self,
        term: str | None = None,
        *,
        source: Names = None,
        cpu: Names = None,
        flags: Sequence[str] = (),
    ) -> Answer[rows.InstructionRow]:
        """LLVM instructions that have all of ``flags``, and alternatives of GCC insns."""
        from mddb.questions.listings.instructions import instructions

        return joined(pages(self, source, cpu, instructions, term, _several(flags)))

    def operands(
        self, term: str, *, source: Names = None, cpu: Names = None
    ) -> Answer[rows.OperandRow]:
        """The operands of instructions, flattened."""
        from mddb.questions.listings.instructions import operands

        return joined(pages(self, source, cpu, operands, term))

    def operand_types(
        self,
        term: str | None = None,
        *,
        source: Names = None,
        cpu: Names = None,
        type: str | None = None,
    ) -> Answer[rows.OperandTypeRow]:
        """LLVM's operand types and register classes; GCC's predicates and constraints."""
        from mddb.questions.listings.instructions import operand_types

        with self._asking(source, cpu) as asked:
            return operand_types(asked, term, type)

    def patterns(
        self,
        term: str | None = None,
        *,
        source: Names = None,
        cpu: Names = None,
        kind: str | None = None,
        op: str | None = None,
        type: str | None = None,
    ) -> Answer[rows.PatternRow]:
        """Patterns after expansion."""
        from mddb.questions.listings.instructions import patterns

        return joined(pages(self, source, cpu, patterns, term, kind, op, type))

    def audit(
        self,
        *,
        source: Names = None,
        cpu: Names = None,
        rules: Sequence[str] = (),
        ignore: Sequence[str] = (),
        rule_dirs: Folders = (),
        baseline: str | Path | None = None,
        write_baseline: str | Path | None = None,
        allow_stale: bool = False,
    ) -> Answer[rows.FindingRow]:
        """The findings of ``rules``, or of all but ``ignore``, that ``baseline`` does not list."""
        from mddb.audit import audit
        from mddb.audit.registry import all_rules, choose

        chosen = choose(all_rules(_several(rule_dirs)), _several(rules), _several(ignore))
        with self._asking(source, cpu, allow_stale) as asked:
            return audit(asked, chosen, _baseline(baseline, write_baseline))

    def audit_patch(
        self,
        *,
        source: Names = None,
        cpu: Names = None,
        rules: Sequence[str] = (),
        ignore: Sequence[str] = (),
        rule_dirs: Folders = (),
        baseline: str | Path | None = None,
        all: bool = False,
    ) -> rows.Patch:
        """The fixes that mend `audit`'s warnings, and with ``all`` its notes, and add none."""
        from mddb.audit.patch import audit_patch
        from mddb.audit.registry import all_rules, choose

        chosen = choose(all_rules(_several(rule_dirs)), _several(rules), _several(ignore))
        with self._asking(source, cpu) as asked:
            return audit_patch(asked, chosen, _baseline(baseline, None), all)

    def rules(self, name: str | None = None, *, rule_dirs: Folders = ()) -> Answer[rows.RuleRow]:
        """The audit rules and their documentation. This needs no database file."""
        from mddb.audit.registry import all_rules, choose, describe

        return describe(choose(all_rules(_several(rule_dirs)), [name] if name else []))

    def diff(self, old: str, new: str) -> Answer[rows.ChangeRow]:
        """What differs between two sides, each ``SOURCE`` or ``SOURCE:CPU``."""
        from mddb.diff import compared_sources, diff

        with self._reading(lambda db: compared_sources(db, old, new)) as db:
            return diff(db, old, new)

    def report(
        self, output: str | os.PathLike[str], *, source: Names = None, cpu: Names = None
    ) -> rows.Report:
        """Write one self-contained HTML page for browsing the models."""
        from mddb.report import report

        with self._asking(source, cpu) as asked:
            return report(asked, Path(output), self.path)

    def sql(
        self, statement: str, parameters: Mapping[str, object] | None = None
    ) -> Answer[dict[str, Any]]:
        """The rows of a statement that only reads. ``parameters`` are bound to ``:name``."""
        return joined(sql_pages(self, statement, parameters or {}))

    @contextmanager
    def _reading(self, needs: _Needs | None = None) -> Iterator[Reader]:
        """A reader in one transaction. Stale sources that a question ``needs`` are read first."""
        db = self._reader = self._reader or Reader(open_for_reading(self.path))
        try:
            # A table may ask a question of its own while `pages` holds the snapshot.
            if db.connection.in_transaction:
                yield db
                return
            if self._unreadable is None:
                db.files.forget()
            with db.snapshot():
                needed = needs(db) if needs and not self.allow_stale else ()
                stale = frozenset(each.name for each in needed if db.files.staleness(each.id))
                if not stale:
                    yield db
                    return
            self._read_again(stale)
            with self._reading() as db:
                yield db
        except sqlite3.DatabaseError as error:
            raise database_error(error, self.path) from error
        except UnicodeEncodeError as error:
            raise QueryError(f"{error.object[:60]!a} is not UTF-8 text") from None

    def _read_again(self, names: frozenset[str]) -> None:
        from mddb.loading.ingesting import read_again

        unreadable = {} if self._unreadable is None else self._unreadable
        if names in unreadable:
            raise unreadable[names].with_traceback(None)
        self.close()  # it may be open on the upgraded copy of a read-only file
        try:
            with self._progress() as progress:
                read_again(self.path, names, progress)
        except MddbError as error:
            unreadable[names] = error
            raise

    @contextmanager
    def _asking(self, source: Names, cpu: Names, allow_stale: bool = False) -> Iterator[Scope]:
        """The scope of a question, inside `_reading`."""
        wanted = source if source is None or isinstance(source, str) else ",".join(source) or None
        needs = None if allow_stale else lambda db: needed_sources(db, wanted, cpu)
        with self._reading(needs) as db, hinting_at_missing_text(db, wanted):
            yield scope(db, wanted, cpu)


def pages(
    db: Database,
    source: Names,
    cpu: Names,
    listing: Callable[[Scope, *_Arguments], Pages[Row]],
    *arguments: *_Arguments,
) -> Pages[Row]:
    """A listing in pages, so that the command line can print them as they are made."""
    with db._asking(source, cpu) as asked:
        yield from listing(asked, *arguments)


def sql_pages(
    db: Database, statement: str, parameters: Mapping[str, object]
) -> Pages[dict[str, Any]]:
    from mddb.questions.user_sql import user_sql

    with db._reading(stored_sources) as reader:
        yield from user_sql(reader, statement, parameters)


@contextmanager
def asked_together(db: Database) -> Iterator[None]:
    """A context for a batch of questions, in which each file is checked for edits only once."""
    if db._reader:
        db._reader.files.forget()
    db._unreadable = {}
    try:
        yield
    finally:
        db._unreadable = None


def file_locations(db: Database) -> dict[tuple[str, str], str | None]:
    """Where each file was read from, by its source and the path that rows give it."""
    with db._reading() as reader:
        return {(source, path): at for source, path, at in reader.rows("catalog/locations")}


def _several(given: _Name | Iterable[_Name]) -> tuple[_Name, ...]:
    """An argument as a tuple, whether it is one name, several or None."""
    if isinstance(given, str | os.PathLike):
        return (cast(_Name, given),)
    return tuple(given or ())


def _baseline(to_apply: str | Path | None, to_write: str | Path | None) -> Baseline | None:
    if not (to_apply or to_write):
        return None
    from mddb.audit.baseline import Baseline

    return Baseline(*(Path(file) if file else None for file in (to_apply, to_write)))


def _assumptions(assume: Assume) -> tuple[str, ...]:
    """The assumptions as ``--assume`` spells them: ``NAME`` or ``!NAME``."""
    if not isinstance(assume, Mapping):
        return _several(assume)
    for name, holds in assume.items():
        if holds not in (True, False) or name.startswith("!"):
            raise QueryError(f"assume maps plain names to True or False, not {name!r} to {holds!r}")
    return tuple(name if holds else f"!{name}" for name, holds in assume.items())
