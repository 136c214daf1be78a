"""What a rule reports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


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
