"""``audit --format patch``: a patch of the fixes that remove a finding and cause no new warning."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mddb.audit import slips
from mddb.audit.baseline import Baseline
from mddb.audit.finding import Severity
from mddb.audit.registry import Rule, RuleFinding, built_in_rules
from mddb.catalog.caveats import caveats
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope, scope
from mddb.catalog.sources import Source
from mddb.patching.patch import Edit, Objections, Patch

# Identifies one `FindingCase`: (the rule's name, the case's subject).
_CaseKey = tuple[str, str]


def audit_patch(
    selection: Scope, rules: Sequence[Rule], baseline: Baseline | None, with_notes: bool
) -> Patch:
    patch = Patch(caveats(selection, selection.sources))
    for source in selection.sources:
        cases = {}
        for row, slip in slips(selection, source, rules, baseline):
            if row.severity != "note" or with_notes:
                mended = next((each for each in slip if each.finding.fix), slip[0])
                subject = f"[{row.rule}] {row.subject}"
                if row.fix and row.fix.replacements:
                    edit = Edit(subject, row.where, row.fix.text, tuple(row.fix.replacements))
                elif row.fix:
                    edit = Edit(subject, row.where, f"it takes an edit by hand: {row.fix.text}")
                else:
                    edit = Edit(subject, row.where, "no one edit is known to mend it")
                cases[edit] = _keys(mended)
        patch.add(selection.db, source, list(cases), partial(_judge, selection.db, source, cases))
    patch.add_summary(sum(not row.reason for row in patch), len(patch), "finding")
    return patch


def new_warnings(db: Reader, source: Source, edited: Reader, copy: Source) -> Iterator[str]:
    """A sentence for each warning or error that the edited copy has and the original lacks."""
    before, after = _cases(db, source), _cases(edited, copy)
    for (rule, subject), severity in after.items():
        if severity != "note" and before.get((rule, subject), "note") == "note":
            yield f"it would add the {severity} [{rule}] {subject}"


def _judge(
    db: Reader,
    source: Source,
    cases: Mapping[Edit, list[_CaseKey]],
    edited: Reader,
    copy: Source,
    edits: Sequence[Edit],
) -> Objections:
    """The objections to an edited copy: findings that the edits failed to fix, or a new warning."""
    left = _cases(edited, copy)
    unmended = {
        edit: f"{key[1]} is still found after this edit: {edit.text}"
        for edit in edits
        for key in reversed(cases[edit])
        if key in left
    }
    return Objections(unmended, next(new_warnings(db, source, edited, copy), None))


@remembered
def _cases(db: Reader, source: Source) -> dict[_CaseKey, Severity]:
    """The severity of every case that the built-in rules find on any CPU.

    If a case is found twice, a warning or error overrides a note.
    """
    found = (
        each for _, slip in slips(scope(db, source.name), source, built_in_rules()) for each in slip
    )
    notes_first = sorted(found, key=lambda each: each.severity != "note")
    return {key: each.severity for each in notes_first for key in _keys(each)}


def _keys(found: RuleFinding) -> list[_CaseKey]:
    return [(found.rule.name, case.subject) for case in found.finding.all_cases]
