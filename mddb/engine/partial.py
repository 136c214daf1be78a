"""Says what a partial source lacks, and which file would supply it."""

import re

from mddb.engine.catalog import Source
from mddb.engine.reader import Reader, remembered

_GCC_PORT = re.compile(r"(?:^|/)config/([^/]+)/")
_LLVM_TARGET = re.compile(r"(?:^|/)Target/([^/]+)/|(\w+)GenInstrInfo\.inc$")


@remembered
def what_is_missing(db: Reader, source: Source) -> str:
    paths: list[str] = db.column("catalog/files", source=source.id)
    if source.compiler == "gcc":
        port = _first_group(_GCC_PORT, paths)
        whole = f"gcc/config/{port}/{port}.md" if port else "the port's main .md file"
    else:
        target = _first_group(_LLVM_TARGET, paths)
        whole = f"lib/Target/{target}/{target}.td" if target else "the target's main .td file"
    if source.kind == "instr-info":
        return f"{source.name} is a generated table; latencies and patterns are in {whole}."
    if tables := [path for path in paths if path.endswith("GenInstrInfo.inc")]:
        whole = f"all of {tables[0]} for operands, or {whole} for latencies too"
    return f"{source.name} is partial, so what its text does not show is unknown; ingest {whole}."


def _first_group(pattern: re.Pattern[str], paths: list[str]) -> str | None:
    found = next(filter(None, map(pattern.search, paths)), None)
    return found and found[found.lastindex or 0]
