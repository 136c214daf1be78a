"""Merges equal answers, and remembers whose they are."""

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from mddb.engine.catalog import Core

T = TypeVar("T")


class Owners(NamedTuple):
    cpus: list[str]
    models: list[str]


def owners_of(cores: Iterable[Core]) -> Owners:
    owners = Owners([], [])
    for core in cores:
        owners.cpus.extend(core.cpus)
        if core.model and core.model.name not in owners.models:
            owners.models.append(core.model.name)
    return owners


class Shared(Generic[T]):
    """Answers in the order first seen. Of those with one key, the first stands for all."""

    def __init__(self) -> None:
        self._answers: dict[object, tuple[T, dict[tuple[str, ...], Core]]] = {}

    def __bool__(self) -> bool:
        return bool(self._answers)

    def add(self, key: object, answer: T, cores: Iterable[Core]) -> None:
        owners = self._answers.setdefault(key, (answer, {}))[1]
        for core in cores:
            owners[core.cpus[:1]] = core

    def __iter__(self) -> Iterator[tuple[T, Owners]]:
        for answer, owners in self._answers.values():
            yield answer, owners_of(owners.values())
