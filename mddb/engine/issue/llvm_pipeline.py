"""Sets up the scoreboard of an LLVM model, and reads what instructions need of it."""

from collections.abc import Sequence

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Model, Source
from mddb.catalog.units import alternatives, stored_units
from mddb.engine.latency.parties import Party
from mddb.errors import QueryError
from mddb.records.scheduling import UnitUse
from mddb.timing.issuing import Issuer
from mddb.timing.llvm.itinerary_data import itinerary
from mddb.timing.llvm.resources import Resources
from mddb.timing.llvm.scoreboard import Needs, Scoreboard, StageNeed, claims, cycles_mask
from mddb.timing.outcomes import Outcome, Timing

# LLVM's own tables hold a resource's cycles in 16 bits.
MAX_CYCLES = 65_535


class LlvmPipeline:
    """With no model, there is no issue width."""

    def __init__(self, db: Reader, source: Source, model: Model | None) -> None:
        self._db = db
        self._source = source
        self._model = model
        stored = stored_units(db, source.id)
        self._positions = {name: position for position, name in enumerate(stored)}
        self._counts = {name: each.unit.count for name, each in stored.items() if each.unit.count}
        self._resources = Resources(
            each.unit for each in stored.values() if model is None or model.id in each.model_ids
        )
        self._needs: dict[tuple[Timing, ...], Needs | None] = {}
        self.issuer = Issuer(Scoreboard(model.issue_width if model else None))
        self.notes = []
        if model and (db.column("pipeline/buffer_size", id=model.id)[0] or 0) > 1:
            self.notes.append(
                "an out-of-order core is run in order here; to model its buffers is llvm-mca's job"
            )

    def needs(self, party: Party, outcome: Outcome) -> Needs | None:
        """None is unknown. Where the description is silent, an instruction only takes a slot."""
        staged = bool(self._model and self._model.uses_itineraries)
        if outcome.sched_class and outcome.sched_class.kind == "itinerary":
            staged = True
        if outcome.schedule and not staged:
            writes = outcome.schedule.writes.values()
            timings = tuple(leaf for write in writes for leaf in write.leaves)
        elif outcome.timing:
            timings = (outcome.timing,)
        elif self._source.partial or self._model is None:
            return None
        else:
            return Needs(0 if party.instruction and party.instruction.transient else 1)
        if timings not in self._needs:
            self._needs[timings] = self._stages(timings[0]) if staged else self._writes(timings)
        return self._needs[timings]

    def _stages(self, timing: Timing) -> Needs | None:
        entry = itinerary(self._db, timing.id)
        if entry.stages is None or entry.more_stages:
            return None
        needs, start = [], 0
        for stage in entry.stages:
            if stage.cycles is None or stage.time_inc is None or stage.units is None:
                return None
            _check_length(start + stage.cycles, timing)
            units = tuple(sorted(set(stage.units), key=self._positions.__getitem__))
            needs.append(StageNeed(units, cycles_mask(start, stage.cycles), stage.reserved))
            start += stage.cycles if stage.time_inc < 0 else stage.time_inc
        return Needs(stages=tuple(needs))

    def _writes(self, leaves: Sequence[Timing]) -> Needs | None:
        uses: list[UnitUse] = []
        uops = length = 0
        begins = ends = False
        for leaf in leaves:
            found = alternatives(self._db, leaf.id)
            if found is None or leaf.uops is None:
                return None
            own = [use for way in found for use in way]
            length += max((abs(use.cycle) + abs(use.cycles) for use in own), default=0)
            _check_length(length, leaf)
            begin, end = self._db.rows("pipeline/groups", id=leaf.id)[0]
            uses += own
            uops, begins, ends = uops + leaf.uops, begins or bool(begin), ends or bool(end)
        _check_length(uops, *leaves[:1])
        if any(use.unit not in self._counts for use in self._resources.charges(uses)):
            return None
        return Needs(uops, (), claims(self._resources, self._counts, uses), begins, ends)


@remembered
def llvm_pipeline(db: Reader, source: Source, model: Model | None) -> LlvmPipeline:
    return LlvmPipeline(db, source, model)


def _check_length(cycles: int, timing: Timing | None = None) -> None:
    if timing and cycles > MAX_CYCLES:
        raise QueryError(
            f"{timing.where}: {timing.name} is too long to simulate; the limit is"
            f" {MAX_CYCLES:,} cycles or micro-ops"
        )
