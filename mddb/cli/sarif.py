"""Findings as SARIF 2.1.0, for code scanning services."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from mddb import __version__
from mddb.audit.finding import split_where
from mddb.audit.registry import RuleRow
from mddb.audit.run import FindingRow

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def as_sarif(rules: Sequence[RuleRow], findings: Sequence[FindingRow]) -> str:
    driver = {"name": "mddb", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    run = {"tool": {"driver": driver}, "results": [_result(row) for row in findings]}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: RuleRow) -> dict[str, object]:
    return {
        "id": rule.rule,
        "shortDescription": _message(rule.summary or rule.rule),
        "help": _message(rule.documentation or rule.rule),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(row: FindingRow) -> dict[str, object]:
    related = [
        {"id": number, "message": _message(other.name), **_location(other.where)}
        for number, other in enumerate(row.related)
    ]
    return {
        "ruleId": row.rule,
        "level": row.severity,
        "message": _message(f"{row.subject}: {row.message}"),
        "locations": [_location(row.where)] if row.where else [],
        "relatedLocations": related,
        "partialFingerprints": {"subject/v1": f"{row.source} {row.subject}"},
        "properties": {"source": row.source, "cpus": row.cpus},
    }


def _message(text: str) -> dict[str, str]:
    """A viewer would take ``[text](target)`` for a link (section 3.11.6)."""
    return {"text": text.replace("](", "] (")}


def _location(where: str | None) -> dict[str, object]:
    path, line = split_where(where)
    if not path:
        return {}
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(path)}, **region}}
