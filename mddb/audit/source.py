"""What the rules know of any source: its models, and which instructions their CPUs have."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from mddb.audit.finding import FindingCase
from mddb.catalog.entities import Entity, load_all
from mddb.catalog.features import having, lacking, meets
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, models
from mddb.description.place import Place


class CpuName(NamedTuple):
    name: str
    kind: str
    model_id: int
    place: Place | None


class AuditedSource:
    """A source as the rules see it. Each fact is worked out once, when a rule first needs it."""

    def __init__(self, db: Reader, source: Source) -> None:
        self.db, self.source, self.id = db, source, source.id
        self.models = models(db, source.id)
        self.model_ids = {model.name: key for key, model in self.models.items()}
        self.cpus = db.records(CpuName, "catalog/cpus", source=source.id)
        self.memory: dict[object, Any] = {}

    def rows(self, query: str, **parameters: object) -> list[Any]:
        """The rows of a query, whose parameter ``source`` is this source."""
        return self.db.rows(query, source=self.id, **parameters)

    def all(self, kind: type[Entity]) -> list[Entity]:
        return load_all(self.db, kind, self.id)

    @remembered
    def selectors(self, model_id: int) -> list[str]:
        """The names that select a model: its -mtune names, which have features, or else any."""
        cpus = [cpu for cpu in self.cpus if cpu.model_id == model_id]
        return [cpu.name for cpu in cpus if cpu.kind == "tune"] or [cpu.name for cpu in cpus]

    @remembered
    def had(self, model_id: int) -> frozenset[int]:
        """The instructions that some CPU of the model is known to have."""
        each = (having(self.db, self.source, cpu) for cpu in self.selectors(model_id))
        return frozenset().union(*each)

    @remembered
    def lacked(self, model_id: int) -> frozenset[int]:
        """The instructions that every CPU of the model is known to lack."""
        each = [lacking(self.db, self.source, cpu) for cpu in self.selectors(model_id)]
        return frozenset.intersection(*each) if each else frozenset()

    def is_void(self, case: FindingCase[Any], model_id: int, cpu: str) -> bool:
        """Whether a CPU of a model is known to lack all that a case is about."""
        if not case.instructions:
            return False
        if cpu not in self.selectors(model_id):
            return self.lacked(model_id).issuperset(case.instructions)
        if case.requirement_id and meets(self.db, self.source, cpu, case.requirement_id) is False:
            return True
        return lacking(self.db, self.source, cpu).issuperset(case.instructions)

    @cached_property
    def units_taken(self) -> defaultdict[int, set[str]]:
        """The names of the units that each timing takes in any alternative, by the timing's id."""
        taken = defaultdict(set)
        for timing_id, name in self.rows("audit/units_taken"):
            taken[timing_id].add(name)
        return taken
