"""``audit`` and ``rules``."""

from collections.abc import Callable, Sequence
from functools import partial

import click

from mddb.answer import Answer
from mddb.audit.finding import SEVERITIES
from mddb.audit.registry import RuleRow
from mddb.audit.run import FindingRow
from mddb.cli import audit_formats
from mddb.cli.options import scope_options
from mddb.cli.rows import Reply, RowsCommand
from mddb.cli.sarif import as_sarif
from mddb.cli.tables.table import table
from mddb.database import Database

_FINDINGS_STATUS = 1

_rules_option = click.option(
    "--rules",
    "rule_dirs",
    metavar="DIR",
    multiple=True,
    type=click.Path(),
    help="Add the .sql rules in this folder. May be repeated.",
)


@click.command(cls=RowsCommand, more_formats=("gcc", "sarif"))
@scope_options
@click.option("--rule", metavar="RULE", multiple=True, help="Run only this rule. May be repeated.")
@click.option("--ignore", metavar="RULE", multiple=True, help="Skip this rule. May be repeated.")
@click.option("--baseline", type=click.Path(), help="Leave out the findings that this file lists.")
@click.option(
    "--write-baseline", type=click.Path(), help="Accept all findings in this file, and exit with 0."
)
@click.option(
    "--fail-on",
    type=click.Choice([*SEVERITIES, "never"]),
    default="warning",
    show_default=True,
    help="Exit with 1 if a finding is at least this severe.",
)
@click.option(
    "--all", "everything", is_flag=True, help="Show the notes too. The table only counts them."
)
@_rules_option
@click.option("--allow-stale", is_flag=True, help="Audit a source although its files have changed.")
def audit(
    db: Database,
    source: str | None,
    cpu: tuple[str, ...],
    rule: tuple[str, ...],
    ignore: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
    fail_on: str,
    everything: bool,
    rule_dirs: tuple[str, ...],
    allow_stale: bool,
) -> Reply:
    """Look for slips in the descriptions. `mddb rules` lists what is checked.

    \b
    Example:
      mddb audit --source gcc/tern --format gcc
    """
    findings = db.audit(
        source=source,
        cpu=cpu,
        rules=rule,
        ignore=ignore,
        rule_dirs=rule_dirs,
        baseline=baseline,
        write_baseline=write_baseline,
        allow_stale=allow_stale,
    )
    never = write_baseline or fail_on == "never"
    failing = () if never else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
    formats: dict[str, Callable[[Answer[FindingRow]], str]] = {
        "gcc": partial(audit_formats.as_diagnostics, db),
        "sarif": lambda rows: as_sarif(db.rules(rule_dirs=rule_dirs), rows),
    }
    failed = any(finding.severity in failing for finding in findings)
    as_list = partial(audit_formats.as_list, notes=everything or bool(rule) or fail_on == "note")
    return Reply(findings, as_list, formats, _FINDINGS_STATUS * failed)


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
    return Reply(db.rules(rule, rule_dirs=rule_dirs), _pages if rule else _rule_table)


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


def _pages(rows: Sequence[RuleRow]) -> str:
    return "\n\n".join(f"{row.rule} ({row.severity})\n\n{row.documentation}" for row in rows)
