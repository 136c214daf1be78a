"""Merges equal answers, and remembers whose they are."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from mddb.catalog.sources import CpuGroup

T = TypeVar("T")


class Owners(NamedTuple):
    cpus: list[str]
    models: list[str]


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
        self._answers: dict[object, tuple[T, dict[tuple[str, ...], CpuGroup]]] = {}

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(self, key: object, answer: T, cpu_groups: Iterable[CpuGroup]) -> None:
        owners = self._answers.setdefault(key, (answer, {}))[1]
        for cpu_group in cpu_groups:
            owners[cpu_group.cpus[:1]] = cpu_group

    def __iter__(self) -> Iterator[tuple[T, Owners]]:
        for answer, owners in self._answers.values():
            yield answer, owners_of(owners.values())
