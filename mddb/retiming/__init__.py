"""``check --format patch``: edits that make a model agree with the table or model that it is
checked against (the *reference*).
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mddb.audit.patch import new_warnings
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope, scope
from mddb.catalog.sources import Source
from mddb.errors import QueryError
from mddb.names import some
from mddb.patching.patch import Edit, Objections, Patch
from mddb.questions.check import CheckedModel, Checker
from mddb.questions.check.join import Joined
from mddb.questions.check.verdicts import CheckRow, Comparison
from mddb.relations import group_by
from mddb.retiming.claims import NoEditError, claims_of
from mddb.retiming.gcc import ReservationEditor
from mddb.retiming.llvm import WriteEditor

_BEST_FIRST = ("same", "ambiguous", "skipped", "unmatched", "differs")


class _Plan(NamedTuple):
    """The purpose of one edit.

    ``rows``: the indexes of the comparison's rows that the edit should fix.
    ``touched``: the names of the reservations or instructions that the edit may affect.
    """

    rows: set[int]
    touched: set[str]


class CheckPatch(Patch):
    """A `Patch` that fixes the differences in ``comparison``."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison.notes)
        self.comparison = comparison


def check_patch(selection: Scope, checker: Checker) -> CheckPatch:
    models = checker.models(selection)
    if len({model.cpu_group.source for model in models}) < len(models):
        raise QueryError("a patch is for one model; give --cpu one CPU")
    patch, mended = CheckPatch(checker.comparison(selection, models)), 0
    for model in models:
        edits, start = dict(_edits(selection.db, checker, model)), len(patch)
        judge = partial(_judge, selection.db, checker, model, edits)
        patch.add(selection.db, model.cpu_group.source, list(edits), judge)
        done = zip(patch[start:], edits.values(), strict=True)
        mended += len({number for row, plan in done if row.fix for number in plan.rows})
    differences = sum(row.verdict == "differs" for row in patch.comparison)
    patch.notes += (f"{row.where}: {row.fix}" for row in patch if row.fix)
    patch.add_summary(mended, differences, "difference")
    return patch


def _edits(db: Reader, checker: Checker, model: CheckedModel) -> Iterator[tuple[Edit, _Plan]]:
    """The edits for a model's differences. A row is either fixed completely or left alone."""
    claims, reasons = claims_of(model, checker.tolerance)
    editor_class = ReservationEditor if model.cpu_group.source.compiler == "gcc" else WriteEditor
    editor = editor_class(db, model.cpu_group, checker.tolerance)
    groups = group_by(claims, lambda claim: editor.edit_key(claim.case))
    # A row can need edits from several groups of claims. If any group cannot fix the row, give up
    # on that row and plan all groups again without it.
    while True:
        planned, refused = [], dict[int, str]()
        for group in groups.values():
            group[:] = (x._replace(needs_edit=False) if x.row in reasons else x for x in group)
            try:
                if rows := {claim.row for claim in group if claim.needs_edit}:
                    plan = _Plan(rows, editor.touched(group[0].case))
                    planned.append((plan, *editor.edit(group)))
            except NoEditError as error:
                refused |= dict.fromkeys(error.rows, str(error))
        if not refused:
            break
        reasons |= refused
    left, planned_rows = defaultdict(set), {number for plan, *_ in planned for number in plan.rows}
    for number, (_, row) in enumerate(model.rows):
        if row.verdict == "differs" and number not in planned_rows:
            left[row.where, row.field, reasons.get(number, "no instruction has it")].add(number)
    planned += ((_Plan(rows, set()), reason, []) for (*_, reason), rows in left.items())
    for plan, text, replacements in planned:
        check_rows = [model.rows[number][1] for number in sorted(plan.rows)]
        fields = " and ".join(sorted({row.field or "" for row in check_rows}))
        subject = f"{fields} of {some((f'`{row.text}`' for row in check_rows), 2)}"
        yield Edit(subject, check_rows[0].where, text, tuple(replacements)), plan


def _judge(
    db: Reader,
    checker: Checker,
    before: CheckedModel,
    plans: Mapping[Edit, _Plan],
    edited: Reader,
    copy: Source,
    edits: Sequence[Edit],
) -> Objections:
    """The reasons to reject edits, found by checking and auditing an edited copy of the source.

    An edit fails if its rows still differ. The copy also fails if any row's verdict gets worse, or
    if the audit has a new warning.
    """
    cpu_group, *_ = scope(edited, copy.name, before.cpu_group.cpus).cpu_groups(copy)
    now: dict[Hashable, CheckRow] = {}
    for joined, row in sorted(checker.model(edited, cpu_group).rows, key=lambda x: _rank(x[1])):
        now |= dict.fromkeys(_keys(joined, row), row)
    after = [
        max((now.get(key, row) for key in _keys(joined, row)), key=_rank, default=row)
        for joined, row in before.rows
    ]
    unmended = {
        edit: f"after the edit ({edit.text}), {_verdict_text(after[number])}"
        for edit in edits
        for number in plans[edit].rows
        if after[number].verdict != "same"
    }
    pairs = zip(before.rows, after, strict=True)
    harms = [f"with it, {_verdict_text(new)}" for (_, old), new in pairs if _rank(new) > _rank(old)]
    for warning in new_warnings(db, before.cpu_group.source, edited, copy):
        # If only one edit touched a name in the warning, blame that edit without bisecting.
        words = set(re.findall(r"[\w.-]+", warning))
        suspects = [edit for edit in edits if words & plans[edit].touched]
        if len(suspects) == 1:
            unmended.setdefault(suspects[0], warning)
        harms.append(warning)
    return Objections(unmended, next(iter(harms), None))


def _keys(joined: Joined, row: CheckRow) -> Iterator[Hashable]:
    """A key for each instruction form in a row, by which to find the form again after an edit.

    One key for the row would not do, since an edit may move its forms to separate rows.
    """
    for match in (*joined.snippet, joined.matched)[0].matches:
        yield joined.entry, row.field, match.name, match.alternatives, match.asm


def _rank(row: CheckRow) -> int:
    return _BEST_FIRST.index(row.verdict)


def _verdict_text(row: CheckRow) -> str:
    return f"the model for `{row.text}` {row.message}"
