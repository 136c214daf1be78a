"""The ``audit`` and ``rules`` commands, and the text formats of their findings."""

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from mddb.answer import Answer
from mddb.audit import FindingRow
from mddb.audit.finding import SEVERITIES
from mddb.audit.registry import RuleRow
from mddb.cli.rows import (
    Reply,
    RowsCommand,
    patch_reply,
    place_formatter,
    scope_options,
    wants_patch,
)
from mddb.cli.tables.table import file_line, paragraph, table
from mddb.cli.terminal import styled
from mddb.database import Database, file_locations
from mddb.limits import collector_paused
from mddb.names import counted, cpus_text, some

_FINDINGS_STATUS = 1

_rules_option = click.option(
    "--rules",
    "rule_dirs",
    metavar="DIR",
    multiple=True,
    type=click.Path(),
    help="Add the .sql rules in this folder. May be repeated.",
)

_MOST_RELATED = 4
_MOST_NOTES = 8
_LONGEST_SUBJECT = 60


@click.command(cls=RowsCommand, more_formats=("gcc", "sarif", "patch"))
@scope_options
@click.option("--rule", metavar="RULE", multiple=True, help="Run only this rule. May be repeated.")
@click.option("--ignore", metavar="RULE", multiple=True, help="Skip this rule. May be repeated.")
@click.option("--baseline", type=click.Path(), help="Leave out the findings that this file lists.")
@click.option(
    "--write-baseline",
    type=click.Path(),
    help="Write all findings to this baseline, and exit with 0.",
)
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    default="warning",
    show_default=True,
    help="Exit with 1 if a finding is at least this severe.",
)
@click.option(
    "--all", "every", is_flag=True, help="List the notes too, instead of only counting them."
)
@_rules_option
def audit(
    db: Database,
    rule: tuple[str, ...],
    write_baseline: str | None,
    fail_on: str,
    every: bool,
    **options: Any,
) -> Reply:
    """Look for mistakes in the descriptions. `mddb rules` lists what is checked.

    \b
    Example:
      mddb audit --source gcc/tern --format gcc
    """
    if write_baseline and wants_patch():
        raise click.UsageError("--write-baseline accepts the findings, so it makes no patch")
    with collector_paused():
        findings = db.audit(rules=rule, write_baseline=write_baseline, **options)
        gc.freeze()  # Keep the garbage collector from scanning every object that the audit made.
    never = write_baseline or fail_on == "never"
    failing = () if never else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    formats: dict[str, Callable[[Answer[FindingRow]], str]] = {
        "gcc": partial(_as_diagnostics, db),
        "sarif": partial(_as_sarif, db, options["rule_dirs"]),
    }
    status = _FINDINGS_STATUS if any(row.severity in failing for row in findings) else 0
    notes = every or bool(rule) or fail_on == "note"
    if wants_patch():
        return patch_reply(db.audit_patch(rules=rule, all=notes, **options), status)
    if write_baseline:
        return Reply(findings, lambda rows: f"{write_baseline} accepts {_total(rows)}", formats)
    return Reply(findings, partial(_as_list, notes=notes), formats, status)


@click.command(cls=RowsCommand)
@click.argument("rule", required=False)
@_rules_option
@click.pass_obj
def rules(db: Database, rule: str | None, rule_dirs: tuple[str, ...]) -> Reply:
    """List the audit rules, or print one rule's documentation.

    \b
    Example:
      mddb rules shadowed-reservation
    """
    return Reply(db.rules(rule, rule_dirs=rule_dirs), _rule_documentation if rule else _rule_table)


def _rule_table(rows: Sequence[RuleRow]) -> str:
    return table(
        {
            "rule": row.rule,
            "severity": row.severity,
            "for": " ".join(row.compilers),
            "finds": row.summary,
        }
        for row in rows
    )


def _rule_documentation(rows: Sequence[RuleRow]) -> str:
    return "\n\n".join(f"{row.rule} ({row.severity})\n\n{row.documentation}" for row in rows)


def _as_list(findings: Sequence[FindingRow], notes: bool) -> str:
    """The findings as text. Findings of severity "note" are only counted, unless ``notes``."""
    blocks = [_finding_text(row) for row in findings if notes or row.severity != "note"]
    total = _total(findings)
    if hidden := len(findings) - len(blocks):
        total += f" (--all shows {'it' if hidden == 1 else 'them'})"
    return "\n\n".join([*blocks, total])


def _total(findings: Sequence[FindingRow]) -> str:
    counts = Counter(row.severity for row in findings)
    each = (counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])
    return ", ".join(each) or "no findings"


def _finding_text(row: FindingRow) -> str:
    subject = _truncated(row.subject)
    place, severity = styled(row.where or row.source, "bold"), row.severity
    severity_text = severity if severity == "note" else styled(severity, "warning")
    details = [f"fix: {row.fix.text}"] if row.fix else []
    details += _also_found_by(row)
    if row.cpus:
        details.append(f"on {row.source}: {cpus_text(row.cpus, row.models, 4)}")
    if row.related:
        related = (
            f"{_truncated(r.name)} ({file_line(r.where)})" if r.where else r.name
            for r in row.related
        )
        details.append(f"see {some(related, _MOST_RELATED)}")
    lines = [
        f"{place}: {severity_text} [{row.rule}] {subject}",
        paragraph(row.message, "    ", hanging=False),
        *(paragraph(detail, "    ") for detail in details),
    ]
    return "\n".join(lines)


def _truncated(subject: str) -> str:
    """A finding's subject, truncated because it can list hundreds of values."""
    return subject if len(subject) <= _LONGEST_SUBJECT else f"{subject[:_LONGEST_SUBJECT]}..."


def _also_found_by(row: FindingRow) -> list[str]:
    """A line for each other rule that found the same mistake."""
    by_rule = defaultdict(list)
    for each in row.also:
        by_rule[each.rule].append(_truncated(each.subject))
    return [f"also [{rule}] {some(subjects, 3)}" for rule, subjects in by_rule.items()]


def _as_sarif(db: Database, rule_dirs: Sequence[str], findings: Sequence[FindingRow]) -> str:
    from mddb.cli.sarif import as_sarif

    return as_sarif(db.rules(rule_dirs=rule_dirs), findings, file_locations(db))


def _as_diagnostics(db: Database, findings: Sequence[FindingRow]) -> str:
    """The findings as ``path:line: warning: ...``, with paths valid in the current folder."""
    place = place_formatter(db)
    lines = []
    for row in findings:
        subject = "" if row.message.startswith(row.subject) else f"{row.subject}: "
        message = " ".join(f"{subject}{row.message}".split())
        lines.append(f"{place(row.source, row.where)}: {row.severity}: {message} [{row.rule}]")
        if row.fix:
            lines.append(f"{place(row.source, row.where)}: note: fix: {row.fix.text}")
        for each in row.also[:_MOST_NOTES]:
            lines.append(f"{place(row.source, each.where)}: note: {each.message} [{each.rule}]")
        by_line = defaultdict(list)
        for other in row.related:
            if other.where:
                by_line[other.where].append(other.name)
        notes = [
            f"{place(row.source, at)}: note: see {some(names)}" for at, names in by_line.items()
        ]
        lines += notes[:_MOST_NOTES]
        if more := len(notes[_MOST_NOTES:]):
            lines[-1] += f"; --format json has {counted(more, 'more line')}"
    return "\n".join(lines)
