"""Loads the built-in audit rules and the user's SQL rules, and selects rules by name."""

import pkgutil
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from mddb.answer import Answer, joined
from mddb.audit import rules as built_in
from mddb.audit.finding import SEVERITIES, Finding, Severity
from mddb.audit.source import AuditedSource
from mddb.catalog.reader import Reader, remembered
from mddb.description.place import Place, stored_place
from mddb.errors import InputError, QueryError
from mddb.ingest.text import read_text
from mddb.names import near
from mddb.questions.user_sql import user_sql

_COMPILERS = ("gcc", "llvm")
_REQUIRED = ("source", "subject", "message")


class Rule(NamedTuple):
    """An audit rule.

    ``checks`` maps a compiler to the function that checks its sources. ``on_partial`` names the
    compilers for which the rule can also run on a partial source.
    """

    name: str
    severity: Severity
    documentation: str
    checks: Mapping[str, Callable[[Any], Iterable[Finding]]]
    on_partial: Container[str]


class RuleFinding(NamedTuple):
    rule: Rule
    finding: Finding

    @property
    def severity(self) -> Severity:
        return self.finding.severity or self.rule.severity


@dataclass(frozen=True, kw_only=True)
class RuleRow:
    rule: str
    severity: Severity
    compilers: list[str]
    summary: str
    documentation: str


def built_in_rules() -> list[Rule]:
    names = sorted(module.name for module in pkgutil.iter_modules(built_in.__path__))
    return list(map(_built_in, names))


def _built_in(name: str) -> Rule:
    module = import_module(f"{built_in.__name__}.{name}")
    checks = {x: check for x in _COMPILERS if (check := getattr(module, f"check_{x}", None))}
    documentation, on_partial = (module.__doc__ or "").strip(), getattr(module, "ON_PARTIAL", ())
    return Rule(name.replace("_", "-"), module.SEVERITY, documentation, checks, on_partial)


def choose(rules: Sequence[Rule], only: Sequence[str], ignore: Sequence[str] = ()) -> list[Rule]:
    """The rules that ``only`` selects and ``ignore`` does not. Both hold names or globs."""
    kept = _named(rules, only) if only else {rule.name for rule in rules}
    kept -= _named(rules, ignore)
    return [rule for rule in rules if rule.name in kept]


def describe(rules: Iterable[Rule]) -> Answer[RuleRow]:
    rows = (
        RuleRow(
            rule=rule.name,
            severity=rule.severity,
            compilers=list(rule.checks),
            summary=rule.documentation.partition("\n")[0],
            documentation=rule.documentation,
        )
        for rule in rules
    )
    return Answer(RuleRow, rows)


def _named(rules: Sequence[Rule], wanted: Sequence[str]) -> set[str]:
    names = [rule.name for rule in rules]
    selected: set[str] = set()
    for glob in (part.strip() for text in wanted for part in text.split(",")):
        matched = [name for name in names if fnmatchcase(name, glob)]
        if not matched:
            hint = near(glob, names) or "; `mddb rules` lists them"
            raise QueryError(f"there is no rule {glob}{hint}")
        selected.update(matched)
    return selected


def all_rules(folders: Sequence[str | Path]) -> list[Rule]:
    """The built-in rules, followed by one rule for each ``.sql`` file in ``folders``."""
    rules = {rule.name: rule for rule in built_in_rules()}
    for folder in map(Path, folders):
        files = sorted(folder.glob("*.[sS][qQ][lL]"))
        if not files:
            raise InputError(str(folder), None, "is not a folder with .sql files")
        for file in files:
            if file.stem in rules:
                raise InputError(str(file), None, f"there is already a rule {file.stem}")
            rules[file.stem] = _read(file)
    return list(rules.values())


def _read(file: Path) -> Rule:
    statement, _ = read_text(file, str(file))
    comments = takewhile(lambda line: line.startswith("--"), statement.strip().splitlines())
    documentation = "\n".join(line[2:].removeprefix(" ") for line in comments)
    checks = dict.fromkeys(_COMPILERS, partial(_check, str(file), statement))
    return Rule(file.stem, "warning", documentation, checks, _COMPILERS)


def _check(path: str, statement: str, audited: AuditedSource) -> Iterator[Finding]:
    for row in _rows(audited.db, path, statement):
        if row["source"] == audited.source.name:
            on = [audited.model_ids[row["model"]]] if row.get("model") in audited.model_ids else []
            where = None if row.get("where") is None else _place(path, str(row["where"]))
            subject, message = str(row["subject"]), str(row["message"])
            yield Finding(subject, message, where, on, severity=row.get("severity"))


def _place(path: str, text: str) -> Place:
    try:
        return stored_place(text)
    except ValueError:
        raise InputError(path, None, f"the where {text} is not PATH:LINE") from None


@remembered
def _rows(db: Reader, path: str, statement: str) -> list[dict[str, Any]]:
    try:
        rows = joined(user_sql(db, statement, {}))
    except QueryError as error:
        raise InputError(path, None, str(error)) from None
    if missing := [column for column in _REQUIRED if column not in rows.keys]:
        raise InputError(path, None, f"the rule has no column {', '.join(missing)}")
    for row in rows:
        if row.get("severity") not in (None, *SEVERITIES):
            message = f"the severity {row['severity']} is not error, warning or note"
            raise InputError(path, None, message)
    return rows
