"""Merges the CPUs that have the same answer, so that they share a row."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from mddb.catalog.features import Availability, by_availability
from mddb.catalog.matches import INSTRUCTION
from mddb.catalog.sources import CpuGroup
from mddb.timing.model import SchedInsn

T = TypeVar("T")
_UNKNOWN = Availability()


class Owners(NamedTuple):
    """``needs`` is what the CPUs lack, and None unless that makes the answer unavailable."""

    cpus: list[str]
    models: list[str]
    available: bool | None = None
    needs: list[str] | None = None


def owners_of(cpu_groups: Iterable[CpuGroup]) -> Owners:
    owners = Owners([], [])
    for cpu_group in cpu_groups:
        owners.cpus.extend(cpu_group.cpus)
        if cpu_group.model and cpu_group.model.name not in owners.models:
            owners.models.append(cpu_group.model.name)
    return owners


class Shared(Generic[T]):
    """Answers in the order first seen. Of those with one key, the first stands for all."""

    def __init__(self) -> None:
        self._answers: dict[
            tuple[object, Availability], tuple[T, dict[tuple[str, ...], CpuGroup]]
        ] = {}

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(
        self,
        key: object,
        answer: T,
        cpu_groups: Iterable[CpuGroup],
        about: Sequence[SchedInsn] = (),
    ) -> None:
        """CPUs that have the instructions that it is ``about`` are kept apart from the others."""
        ids = [insn.match.id for insn in about if insn.match.kind == INSTRUCTION]
        if not ids:
            owners = self._answers.setdefault((key, _UNKNOWN), (answer, {}))[1]
            owners.update((cpu_group.cpus[:1], cpu_group) for cpu_group in cpu_groups)
            return
        for cpu_group in cpu_groups:
            for availability, part in by_availability(about[0].model.db, cpu_group, *ids):
                self._answers.setdefault((key, availability), (answer, {}))[1][part.cpus[:1]] = part

    def __iter__(self) -> Iterator[tuple[T, Owners]]:
        for (_, (available, needs)), (answer, cpu_groups) in self._answers.items():
            cpus, models, *_ = owners_of(cpu_groups.values())
            yield answer, Owners(cpus, models, available, list(needs) or None)
