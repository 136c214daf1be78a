"""Turns many findings with one cause into a single finding."""

from collections.abc import Iterator, Sequence

from mddb.audit.finding import Finding, Related

# More of one kind than this in one model or file are a habit of its author, not separate slips.
MOST_SEPARATE = 6


def folded(findings: Sequence[Finding], subject: str, things: str) -> Iterator[Finding]:
    """The findings themselves if they are few, or else the first with the others related."""
    if len(findings) <= MOST_SEPARATE:
        yield from findings
        return
    first = findings[0]
    members = [Related(finding.subject, finding.where) for finding in findings]
    members += [related for finding in findings for related in finding.related]
    yield first._replace(
        subject=subject,
        message=f"{first.message} {len(findings) - 1} more {things} are alike.",
        models={model for finding in findings for model in finding.models},
        related=list(dict.fromkeys(members)),
    )
