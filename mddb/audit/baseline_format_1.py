"""Converts the baselines of releases 0.1 and 0.2, in which one entry could list many cases.

An entry named a finding or a series, and its subject could be a list. No other module knows how
those releases spelled a subject.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, product

from mddb.audit.finding import Finding
from mddb.audit.rules.operand_misalignment.llvm import MisalignedList
from mddb.audit.rules.sibling_mismatch import Omission

# The most cases that one old subject is expanded to, far more than any description has gaps.
_MOST_LISTED = 100_000

# By rule: a subject of today, and one under which an older baseline can have it.
_RENAMED = {
    "memory-form-faster": (r"load time of (\S+) on .*", r"load unit of \1"),
    "operand-misalignment": (r"= on operand \d+ of (.*)", r"\1"),
    "uncovered-instruction": (r"(.*) on .*", r"\1 on every CPU"),
}


def listed_cases(
    rule: str, subjects: Iterable[str], findings: Iterable[Finding]
) -> dict[str, list[str]]:
    """For the subject of each accepted case, the subjects of the entries that accept it."""
    entries = defaultdict(list)
    for subject in subjects:
        for name in dict.fromkeys([subject, *_listed(rule, subject)]):
            entries[name].append(subject)
    accepted: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        whole = [subject for name in _names_of(rule, finding) for subject in entries.get(name, ())]
        for case in dict.fromkeys(case.subject for case in finding.all_cases):
            own = [subject for name in _spellings(rule, case) for subject in entries.get(name, ())]
            if own or whole:
                accepted[case] += own + whole
    return accepted


def _listed(rule: str, subject: str) -> Iterator[str]:
    """The cases that an old subject lists: four for ``type=a,b,mode=SI on x,y``."""
    if rule == "unused-definition" and " " not in subject:
        yield from subject.split(",")
    if rule != "uncovered-instruction":
        return
    asked, _, on = subject.rpartition(" on ")
    listed = asked.removesuffix(" in part")
    axes: list[list[str]] = []
    prefix = ""
    for item in listed.split(","):
        name, equals, value = item.rpartition("=")
        if equals or not axes:
            axes.append([])
            prefix = name + equals
        axes[-1].append(prefix + value)
    for model, *values in islice(product(on.split(","), *axes), _MOST_LISTED):
        yield f"{','.join(values)}{asked[len(listed) :]} on {model}"


def _spellings(rule: str, subject: str) -> Iterator[str]:
    yield subject
    if rule in _RENAMED and (match := re.fullmatch(_RENAMED[rule][0], subject)):
        yield match.expand(_RENAMED[rule][1])


def _names_of(rule: str, finding: Finding) -> Iterator[str]:
    """The subjects that accept all of a finding. Release 0.1 had some warnings as notes."""
    yield finding.subject
    if rule == "memory-form-faster":
        yield from _spellings(rule, finding.subject)
    series = finding.series.subject if finding.series else ""
    if series:
        yield series
    details = [case.detail for case in finding.cases]
    if lists := [each for each in details if isinstance(each, MisalignedList)]:
        # Any instruction of a list could stand for it, since the CPU decided which one did.
        slip = lists[0].slip
        for scope in dict.fromkeys(case.scope for case in lists):
            yield from (f"{each.name} {scope}: {slip.kind}" for each in finding.related)
            yield f"{slip.kind} {scope} ({'note' if slip.slight else slip.severity}s)"
    elif omissions := [each for each in details if isinstance(each, Omission)]:
        yield from (case.subject for case in finding.cases)
        if not any(each.is_sure and each.is_exact for each in omissions):
            yield series.replace("(warnings)", "(notes)")
    elif rule == "sibling-mismatch":
        regex, _, model = finding.subject.rpartition(" on ")
        may_be_anchor = regex.endswith('$"') and not finding.fix and finding.severity != "error"
        if series or may_be_anchor:
            yield f"dead regex branches on {model}"
