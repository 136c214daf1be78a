"""The rows of a diff, and the comparison of two sets of facts that most of them come from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Value = str | int | float | None
ChangeKind = Literal["added", "removed", "changed"]


@dataclass(frozen=True, kw_only=True)
class ChangeRow:
    """``where`` is the line responsible, and ``cause`` names what is defined there."""

    change: ChangeKind
    kind: str
    source: str
    cpus: list[str]
    models: list[str]
    subject: str
    alternative: int | None
    field: str | None
    old: Value
    new: Value
    cause: str | None
    where: str | None
    old_where: str | None


class Change(NamedTuple):
    change: ChangeKind
    kind: str
    subject: str
    field: str | None
    old: Value
    new: Value
    where: str | None
    old_where: str | None
    cause: str | None = None
    alternative: int | None = None


class Spelled(NamedTuple):
    """A value that can be written in many ways. Only ``meaning`` is compared."""

    text: Value
    meaning: object


class Fact(NamedTuple):
    """One named thing. Its first field stands for it when it is added or removed."""

    where: str | None
    fields: Mapping[str, Value | Spelled]


# By kind and subject.
Facts = Mapping[tuple[str, str], Fact]


def compare(old: Facts, new: Facts) -> Iterator[Change]:
    for key in {**new, **old}:
        yield from compare_one(*key, old.get(key), new.get(key))


def compare_one(kind: str, subject: str, old: Fact | None, new: Fact | None) -> Iterator[Change]:
    if old and new:
        for field in {**new.fields, **old.fields}:
            before, after = (_spelled(fact.fields.get(field)) for fact in (old, new))
            if before.meaning != after.meaning:
                yield Change(
                    "changed", kind, subject, field, before.text, after.text, new.where, old.where
                )
    elif only := old or new:
        name, value = next(iter(only.fields.items()), (None, None))
        text = _spelled(value).text
        if new:
            yield Change("added", kind, subject, name, None, text, only.where, None)
        else:
            yield Change("removed", kind, subject, name, text, None, only.where, only.where)


def value_text(value: Value) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return "none" if value in (None, "") else str(value)


def squeezed(text: str | None) -> Spelled:
    """C or a list, in which blanks mean nothing."""
    return Spelled(text and " ".join(text.split()), "".join((text or "").split()) or None)


def _spelled(value: Value | Spelled) -> Spelled:
    return value if isinstance(value, Spelled) else Spelled(value, value)
