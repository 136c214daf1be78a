"""`Database`, the library's entry point. Its methods import lazily, to keep start-up fast."""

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
    """An mddb database: the file ``path``, else ``$MDDB_DB``, else ``./mddb.sqlite``.

    `ingest` creates the file. Terms, ``source`` and ``cpu`` mean what they do on the command line.
    If a command-line option may be repeated, its argument here takes one value or a list.

    A question first reloads any stale source that it needs, unless ``allow_stale`` is set.
    ``progress`` is called at each reload. It must return a context manager, which yields None or a
    callback like the ``progress`` argument of `ingest`.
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
        # The errors of failed reloads, keyed by the sources' names, so that a failed reload is not
        # retried. This is None outside `asked_together`.
        self._reload_errors: dict[frozenset[str], MddbError] | None = None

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
        """Load descriptions from paths and git URLs. With no paths, reload the stale sources.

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
        """Remove one source, and return its full name."""
        from mddb.loading.ingesting import drop

        with self._reading() as db:
            name = one_source(db, source).name
        self.close()
        drop(self.path, name)
        return name

    def sources(self) -> Answer[rows.SourceRow]:
        """The stored sources, each with counts of its CPUs, classes and instructions."""
        from mddb.questions.listings.sources import sources

        with self._reading() as db:
            return sources(db)

    def summary(
        self, *terms: str, source: Names = None, cpu: Names = None
    ) -> Answer[rows.SummaryRow]:
        """The latencies and throughputs of the terms on each CPU. The default is every role."""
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
        """The forwarding rules from a producer to a consumer.

        ``unbypassed`` also lists the cases to which no rule applies.
        """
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
        """The latency from a producer to a consumer.

        A latency that depends on conditions gets a row for each case, in the order that the
        compiler tests them. If a term is a mnemonic, pairs with the same answer share a row, unless
        ``all`` is true.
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
        """The latency, throughput and units of an instruction or class, without a consumer."""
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
        """The cycles until ``second`` can issue after ``first``, and the units that delay it."""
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
        """The cycle in which each instruction issues, on an in-order machine.

        With ``chain``, each instruction depends on the result of the previous instruction.
        """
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
        """Analyse the assembly in a file or in ``text``, giving a `LineRow` for each instruction.

        ``loops`` gives a `LoopRow` for each loop instead. If the code has loops, ``innermost``
        keeps only the innermost loops and their lines.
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
        """Compare a model with a reference, giving a `CheckRow` for each figure.

        The reference is a table (the file ``table``, or ``text``) or another model
        (``table="SOURCE:CPU"``). Each item of ``units`` maps a table's name for a unit to the
        model's names, as ``NAME=UNIT,UNIT``. Differences listed in ``baseline`` get the verdict
        `accepted`.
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
        """A pipeline description for a new core of a GCC port.

        The figures come from a reference, which is given as for `check`. With ``trial``, the
        description is first loaded and audited in a copy of the port.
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
        """Edits that fix what `check` finds, without causing new differences or audit warnings."""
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
        with self._reading(lambda db: ref.sources if (ref := model_named(db, model)) else []):
            pass  # Entering the context reloads the reference's sources if they are stale.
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
        """The operands of instructions. A complex LLVM operand is split into its sub-operands."""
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
        """The patterns, after iterators and multiclasses have been expanded."""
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
        """Run the audit rules, and return the findings that are not in ``baseline``.

        ``rules`` selects the rules to run (by default all), and ``ignore`` excludes rules.
        """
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
        """Edits that fix `audit`'s warnings without causing new warnings.

        If ``all`` is true, findings of severity `note` are fixed too.
        """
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
        """The changes from ``old`` to ``new``. Each is given as ``SOURCE`` or ``SOURCE:CPU``."""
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
        """The rows of a read-only SQL statement. ``parameters`` are bound to ``:name``."""
        return joined(sql_pages(self, statement, parameters or {}))

    @contextmanager
    def _reading(self, needs: _Needs | None = None) -> Iterator[Reader]:
        """A `Reader` inside one transaction.

        ``needs`` returns the sources that the question uses. Any that are stale are reloaded first.
        """
        db = self._reader = self._reader or Reader(open_for_reading(self.path))
        try:
            # Reuse an open transaction: a table formatter may run a query while `pages` has one.
            if db.connection.in_transaction:
                yield db
                return
            if self._reload_errors is None:
                db.files.forget()
            with db.snapshot():
                needed = needs(db) if needs and not self.allow_stale else ()
                stale = frozenset(each.name for each in needed if db.files.staleness(each.id))
                if not stale:
                    yield db
                    return
            self._reload(stale)
            with self._reading() as db:
                yield db
        except sqlite3.DatabaseError as error:
            raise database_error(error, self.path) from error
        except UnicodeEncodeError as error:
            raise QueryError(f"{error.object[:60]!a} is not UTF-8 text") from None

    def _reload(self, names: frozenset[str]) -> None:
        from mddb.loading.ingesting import read_again

        errors = {} if self._reload_errors is None else self._reload_errors
        if names in errors:
            raise errors[names].with_traceback(None)
        self.close()  # the reader may be open on an upgraded copy of a read-only file
        try:
            with self._progress() as progress:
                read_again(self.path, names, progress)
        except MddbError as error:
            errors[names] = error
            raise

    @contextmanager
    def _asking(self, source: Names, cpu: Names, allow_stale: bool = False) -> Iterator[Scope]:
        """The `Scope` (sources and CPUs) of a question, inside a `_reading` transaction."""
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
    """Run a list query page by page, so that the command line can print rows as they come."""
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
    db._reload_errors = {}
    try:
        yield
    finally:
        db._reload_errors = None


def file_locations(db: Database) -> dict[tuple[str, str], str | None]:
    """The location on disk of each source file, keyed by (source name, path shown in rows)."""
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
