"""The findings that audit rules report, and their parts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar, get_args

from mddb.description.place import Place
from mddb.patching import Replacement

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

# The most findings of one kind that are listed separately for a model or file. If there are more,
# they are merged into one finding.
MOST_SEPARATE = 6
# A lower limit, for notes.
MOST_NOTES = 2


@dataclass(frozen=True)
class Related:
    """A definition that a finding refers to, and its line."""

    name: str
    where: Place | None


@dataclass(frozen=True)
class Fix:
    """An edit that corrects a finding.

    ``text`` describes the edit. ``replacements`` is empty if the code to change was not found.
    """

    text: str
    replacements: list[Replacement]


_Detail = TypeVar("_Detail")


class FindingCase(NamedTuple, Generic[_Detail]):
    """The smallest part of a finding that ``--cpu``, features or a baseline can filter out.

    ``subject``: the case's name in a baseline, so it includes no line number and no count.
    ``detail``: the data from which the rule writes its message.
    ``models``: the ids of the affected models; empty if the case is about no particular CPU.
    ``instructions``: instruction ids. A CPU that lacks all of them is not affected.
    ``requirement_id``: the features that the alternatives need. A CPU without them is not affected.
    """

    subject: str
    detail: _Detail
    models: Collection[int] = ()
    instructions: Collection[int] = ()
    requirement_id: int | None = None


class Series(NamedTuple):
    """A key for findings of one kind, which are merged if there are more than ``most``.

    ``subject`` names the merged finding. ``things`` is a plural for its message, such as "InstRWs".
    """

    subject: str
    things: str
    most: int = MOST_SEPARATE


class Finding(NamedTuple):
    """One problem that a rule reports, however many instructions or CPUs it affects.

    ``message``: what is wrong, and what the compiler does as a result.
    ``severity``: overrides the rule's default severity.
    ``slips``: keys for the mistakes that cause the finding. Findings that share a key share a row.
    ``effect``: true if the finding is a symptom, to be listed after the cause in such a row.
    ``cases``, ``describe``: set by `grouped`. A finding without them counts as a single case.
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
    """One finding for several cases.

    ``describe`` builds the finding from the cases' details. `narrowed` calls it again after
    removing cases.
    """
    models = {model for case in cases for model in case.models}
    finding = describe([case.detail for case in cases])
    return finding._replace(models=models, cases=cases, describe=describe)


def narrowed(finding: Finding, keep: Callable[[FindingCase[Any]], bool]) -> Finding | None:
    """The finding with only the cases that ``keep`` accepts; None if no case is left."""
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
    """A `Related` for each of the given definitions, without duplicates."""
    members = (each for group in groups for each in group)
    places = ((x.name, x.where if isinstance(x, Related) else x.place) for x in members)
    return [Related(*place) for place in dict.fromkeys(places)]
