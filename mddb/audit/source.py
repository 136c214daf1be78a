"""The facts that audit rules need from either compiler: models, CPUs and their instructions."""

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
    """A source under audit. Its facts are computed lazily and cached."""

    def __init__(self, db: Reader, source: Source) -> None:
        self.db, self.source, self.id = db, source, source.id
        self.models = models(db, source.id)
        self.model_ids = {model.name: key for key, model in self.models.items()}
        self.cpus = db.records(CpuName, "catalog/cpus", source=source.id)
        self.memory: dict[object, Any] = {}

    def rows(self, query: str, **parameters: object) -> list[Any]:
        """Run a query with this source's id as its ``source`` parameter, and return the rows."""
        return self.db.rows(query, source=self.id, **parameters)

    def all(self, kind: type[Entity]) -> list[Entity]:
        return load_all(self.db, kind, self.id)

    @remembered
    def selectors(self, model_id: int) -> list[str]:
        """The CPU names that select a model.

        If any of them are -mtune names, only those are returned, since mddb knows their features.
        """
        cpus = [cpu for cpu in self.cpus if cpu.model_id == model_id]
        return [cpu.name for cpu in cpus if cpu.kind == "tune"] or [cpu.name for cpu in cpus]

    @remembered
    def had(self, model_id: int) -> frozenset[int]:
        """The ids of the instructions that some CPU of the model is known to have."""
        each = (having(self.db, self.source, cpu) for cpu in self.selectors(model_id))
        return frozenset().union(*each)

    @remembered
    def lacked(self, model_id: int) -> frozenset[int]:
        """The ids of the instructions that every CPU of the model is known to lack."""
        each = [lacking(self.db, self.source, cpu) for cpu in self.selectors(model_id)]
        return frozenset.intersection(*each) if each else frozenset()

    def cpu_lacks(self, case: FindingCase[Any], model_id: int, cpu: str) -> bool:
        """Whether a CPU is known to lack all of a case's instructions, or a feature they need."""
        if not case.instructions:
            return False
        if cpu not in self.selectors(model_id):
            return self.lacked(model_id).issuperset(case.instructions)
        if case.requirement_id and meets(self.db, self.source, cpu, case.requirement_id) is False:
            return True
        return lacking(self.db, self.source, cpu).issuperset(case.instructions)

    @cached_property
    def units_taken(self) -> defaultdict[int, set[str]]:
        """A map from each `Timing`'s id to the names of all the units that it can reserve."""
        taken = defaultdict(set)
        for timing_id, name in self.rows("audit/units_taken"):
            taken[timing_id].add(name)
        return taken
