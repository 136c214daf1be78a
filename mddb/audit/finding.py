"""What a rule reports."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar, get_args

from mddb.description.place import Place
from mddb.patching import Replacement

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

# With more findings of one kind than this in a model or file, they are shown as one.
MOST_SEPARATE = 6
# The same limit for notes that name no line to edit.
MOST_NOTES = 2


@dataclass(frozen=True)
class Related:
    name: str
    where: Place | None


@dataclass(frozen=True)
class Fix:
    """An edit that corrects a finding. It has no replacements if its text was not found."""

    text: str
    replacements: list[Replacement]


_Detail = TypeVar("_Detail")


class FindingCase(NamedTuple, Generic[_Detail]):
    """The smallest part of a finding that ``--cpu``, features or a baseline can filter out.

    ``subject`` identifies the case in a baseline, so it has no line number and no count. The rule
    makes its message of ``detail``. A case without ``models`` is about no particular CPU. It is
    void on a CPU that lacks all its ``instructions``, or cannot enable their alternatives.
    """

    subject: str
    detail: _Detail
    models: Collection[int] = ()
    instructions: Collection[int] = ()
    requirement_id: int | None = None


class Series(NamedTuple):
    """Findings of one kind, which are shown as one if there are more than ``most``."""

    subject: str
    things: str
    most: int = MOST_SEPARATE


class Finding(NamedTuple):
    """One problem that a rule reports, however many instructions or CPUs it touches.

    ``message`` says what is wrong and what the compiler does as a result. ``severity`` replaces the
    rule's own. A *slip* is one mistake in the source, and ``slips`` are keys for the mistakes
    behind the finding. Findings that share a key are shown together, with each mere ``effect``
    last. `grouped` sets ``cases`` and ``describe``. Any other finding is a single case.
    """

    subject: str
    message: str
    where: Place | None
    models: Collection[int] = ()
    related: Sequence[Related] = ()
    severity: Severity | None = None
    instructions: Collection[int] = ()
    slips: Collection[Hashable] = ()
    effect: bool = False
    fix: Fix | None = None
    series: Series | None = None
    cases: Sequence[FindingCase[Any]] = ()
    describe: Callable[[Sequence[Any]], Finding] | None = None

    @property
    def all_cases(self) -> Sequence[FindingCase[Any]]:
        return self.cases or [FindingCase(self.subject, None, self.models, self.instructions)]


def grouped(
    cases: Sequence[FindingCase[_Detail]], describe: Callable[[Sequence[_Detail]], Finding]
) -> Finding:
    """One finding for all the cases, which is described anew if some are taken away."""
    models = {model for case in cases for model in case.models}
    finding = describe([case.detail for case in cases])
    return finding._replace(models=models, cases=cases, describe=describe)


def narrowed(finding: Finding, keep: Callable[[FindingCase[Any]], bool]) -> Finding | None:
    """The finding with only the cases that are to be kept, if there are any."""
    kept = list(filter(keep, finding.all_cases))
    if len(kept) == len(finding.all_cases):
        return finding
    return grouped(kept, finding.describe) if kept and finding.describe else None


class _Entity(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def place(self) -> Place | None: ...


def see(*groups: Iterable[Related | _Entity]) -> list[Related]:
    """The name and line of each reservation, instruction or the like, without repeats."""
    members = (each for group in groups for each in group)
    places = ((x.name, x.where if isinstance(x, Related) else x.place) for x in members)
    return [Related(*place) for place in dict.fromkeys(places)]
