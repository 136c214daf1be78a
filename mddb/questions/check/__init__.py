"""``check``: compares a CPU's model with a vendor's table, measurements or another model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mddb.answer import Note, warning
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Assumptions
from mddb.description.timing_table import TimingTable, Tolerance
from mddb.errors import QueryError
from mddb.names import loose, some
from mddb.questions.check.figures import FigureLookup
from mddb.questions.check.join import Join, Joined, join
from mddb.questions.check.units import UnitNames, refuse_unknown_units, unit_mapping
from mddb.questions.check.verdicts import CheckRow, Comparison, Judge
from mddb.timing import scheduled_alike

MAX_MODELS = 16
# A back end must match at least this fraction as many rows as the back end that matches the most.
# Otherwise it is assumed to be for another ISA.
_LEAST_SHARE_OF_BEST = 0.5


class CheckedModel(NamedTuple):
    """The result of checking one model. Each row is paired with its entry in the reference."""

    join: Join
    figures: FigureLookup
    rows: list[tuple[Joined, CheckRow]]

    @property
    def cpu_group(self) -> CpuGroup:
        return self.join.target

    @property
    def matched(self) -> int:
        return sum(bool(joined.matched.matches) for joined in self.join.rows)


class Checker:
    """Compares models with a reference, which is a table of timings or another model.

    ``tolerance`` overrides the table's tolerance. Each item of ``units`` is ``NAME=UNIT,UNIT``,
    where NAME is a unit in the table and each UNIT is a corresponding unit in the model.
    """

    def __init__(
        self,
        reference: TimingTable | Scope,
        tolerance: float | None = None,
        mc: str | None = None,
        assume: Iterable[str] = (),
        units: Iterable[str] = (),
    ) -> None:
        if tolerance is not None and not 0 <= tolerance < math.inf:
            raise QueryError(f"the tolerance must be 0 cycles or more, not {tolerance}")
        self._reference, self._mc = reference, mc
        self._table = reference if isinstance(reference, TimingTable) else TimingTable("", [], [])
        self._assumed, self._units = Assumptions(assume), unit_mapping(units)
        self.tolerance = self._table.tolerance if tolerance is None else Tolerance(tolerance)

    def model(self, db: Reader, cpu_group: CpuGroup) -> CheckedModel:
        joined = join(db, self._reference, cpu_group, self._mc)
        names = UnitNames(db, cpu_group, self._table.entries, self._units)
        figures = FigureLookup(db, cpu_group, self._assumed)
        judge = Judge(joined, figures, names, self.tolerance)
        rows = [(each, row) for each in joined.rows for row in judge.rows(each)]
        return CheckedModel(joined, figures, rows)

    def models(self, scope: Scope) -> list[CheckedModel]:
        """Check each model in the scope. Models for another instruction set are dropped."""
        groups = self._cpu_groups(scope)
        models = [self.model(scope.db, cpu_group) for cpu_group in groups]
        failures = [
            model.join.failure for model in models if model.join.failure and not model.matched
        ]
        if len(failures) == len(models):
            raise failures[0]
        refuse_unknown_units(scope.db, groups, self._units)
        return [model for model in models if not _is_foreign(model, models)]

    def comparison(self, scope: Scope, models: Sequence[CheckedModel]) -> Comparison:
        notes = [
            *self._table.notes,
            *_notes(scope, self._table, models, self.tolerance),
            *unused_assumptions(self._assumed),
        ]
        rows = (row for model in models for _, row in model.rows)
        return Comparison(models[0].join.name, rows, notes, models[0].join.is_model)

    def _cpu_groups(self, scope: Scope) -> list[CpuGroup]:
        table, reference = self._table, self._reference
        if not scope.cpus:
            raise QueryError("check needs a CPU; give --cpu, which `mddb query cpus` lists")
        sources = [source for source in scope.sources if table.compiler in (None, source.compiler)]
        if not sources:
            others = some(source.name for source in scope.sources)
            raise QueryError(
                f"{table.path} has {table.compiler}'s opcodes, which {others} does not"
            )
        groups = [group for source in sources for group in scope.cpu_groups(source)]
        if isinstance(reference, Scope):  # skip the reference, unless it is the only model
            itself = [
                group for source in reference.sources for group in reference.cpu_groups(source)
            ]
            groups = [group for group in groups if group not in itself] or groups
        if len(groups) > MAX_MODELS:
            raise QueryError(f"that is {len(groups)} models, and check takes {MAX_MODELS} at most")
        return [alike for group in groups for alike in scheduled_alike(scope.db, group)]


def _is_foreign(model: CheckedModel, models: Sequence[CheckedModel]) -> bool:
    """Whether another back end of the same compiler matches far more of the reference."""
    compiler = model.cpu_group.source.compiler
    best = max(other.matched for other in models if other.cpu_group.source.compiler == compiler)
    return model.matched < best * _LEAST_SHARE_OF_BEST


def _notes(
    scope: Scope, table: TimingTable, models: Sequence[CheckedModel], tolerance: Tolerance
) -> Iterator[str]:
    sources = dict.fromkeys(model.cpu_group.source for model in models)
    others = [source.name for source in scope.sources if source not in sources]
    if others and not models[0].join.is_model:
        yield Note(f"left out, since the table is for another instruction set: {some(others)}")
    if table.unread_columns:
        columns = ", ".join(f"'{heading}'" for heading in table.unread_columns)
        yield f"{table.path}: these columns are not read: {columns}"
    asked = {loose(cpu) for model in models for cpu in model.cpu_group.cpus}
    if others := [cpu for cpu in table.cpus if loose(cpu) not in asked]:
        yield warning(f"{table.path} has measurements of {some(others)}")
    if tolerance.share:
        within = f"{tolerance.cycles:g} cycles plus {tolerance.share:.0%}"
        yield f"measured figures agree within {within}; --tolerance sets another bound"
    for model in models:
        yield from model.join.notes
        if not model.matched and len(sources) > 1:
            name = model.cpu_group.source.name
            yield Note(f"{name} matches nothing in the table; --source chooses the others", "hint")
    yield from caveats(scope, sources)
