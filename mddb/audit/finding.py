"""What a rule declares, and what it reports."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source

Severity = Literal["error", "warning", "note"]

# More of one kind than this in one model or file are a habit of its author, not separate slips.
MOST_SEPARATE = 6


@dataclass(frozen=True)
class Related:
    name: str
    where: str | None


class Finding(NamedTuple):
    """One cause, however many instructions or CPUs it touches.

    Baselines go by ``subject``, so it holds no line number and no count. ``message`` says what is
    wrong and what the compiler does as a result. ``models`` holds ids; none means that the
    finding is about no CPU in particular. ``severity`` replaces the rule's own.
    """

    subject: str
    message: str
    where: str | None
    models: Collection[int] = ()
    related: Sequence[Related] = ()
    severity: Severity | None = None


class Check(NamedTuple):
    """A rule's search in one compiler's descriptions.

    ``on_partial`` says that its findings hold whatever text is missing from the source.
    """

    compiler: str
    findings: Callable[[Reader, Source], Iterable[Finding]]
    on_partial: bool = False


class _Placed(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def where(self) -> str | None: ...


def see(*groups: Iterable[_Placed]) -> list[Related]:
    """The name and line of each reservation, instruction or the like, without repeats."""
    places = dict.fromkeys((each.name, each.where) for group in groups for each in group)
    return [Related(*place) for place in places]


def folded(findings: Sequence[Finding], subject: str, things: str) -> Iterator[Finding]:
    """The findings themselves if they are few, or else the first with the others related."""
    if len(findings) <= MOST_SEPARATE:
        yield from findings
        return
    first = findings[0]
    members = [Related(finding.subject, finding.where) for finding in findings]
    yield first._replace(
        subject=subject,
        message=f"{first.message} {len(findings) - 1} more {things} are alike.",
        models={model for finding in findings for model in finding.models},
        related=see(members, *(finding.related for finding in findings)),
    )


def split_where(where: str | None) -> tuple[str, int | None]:
    path, _, line = (where or "").rpartition(":")
    return (path, int(line)) if line.isdecimal() else (where or "", None)
