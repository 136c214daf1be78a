"""Reports the expressions of InstRWs, and the branches of them, that match no instruction."""

from collections.abc import Iterator

from mddb.audit.finding import MOST_NOTES, Finding, folded, see
from mddb.audit.fixes import string_fix
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, models
from mddb.names import some
from mddb.timing.llvm.instregex_slips import RegexSlip, regex_slips

_FAULTS = {
    "typo": "matches no instruction, and is one slip away from",
    "repeat": "is there twice, and is one character away from",
    "anchor": "matches no instruction, but without the $ would match",
}


def check(db: Reader, source: Source) -> Iterator[Finding]:
    findings: dict[str, Finding] = {}
    for slip in regex_slips(db, source.id):
        finding = _finding(db, source, slip)
        findings.setdefault(finding.subject, finding)
    yield from (each for each in findings.values() if each.severity != "note")
    notes = [each for each in findings.values() if each.severity == "note"]
    yield from folded(notes, "dead regex branches", "expressions", most=MOST_NOTES)


def _finding(db: Reader, source: Source, slip: RegexSlip) -> Finding:
    override, regex = slip.override, slip.regex
    model = models(db, source.id)[override.model].name
    found = Finding(f'"{regex}" on {model}', "", override.where, [override.model])
    branches = some(f'"{branch}"' for branch in slip.branches)
    if slip.kind == "whole":
        message = f'instregex "{regex}" matches no instruction. tblgen refuses that.'
        return found._replace(message=message, severity="error")
    if slip.kind in ("dead", "anchor"):
        found = found._replace(aliases=[f"dead regex branches on {model}"])
    if slip.kind == "dead":
        message = f'In "{regex}", no instruction matches by way of {branches}. LLVM says nothing.'
        return found._replace(message=message, severity="note")
    fix = string_fix(db, source.id, override.where, regex, slip.mended) if slip.mended else None
    return found._replace(
        message=(
            f'The branch {branches} of "{regex}" {_FAULTS[slip.kind]}'
            f" {some(each.name for each in slip.meant)}, which no InstRW covers. LLVM uses the"
            " instruction's own SchedRW there, if it has one."
        ),
        related=see(slip.meant),
        instructions=[each.id for each in slip.meant],
        slips=[(override.id, regex)],
        fix=fix,
    )
