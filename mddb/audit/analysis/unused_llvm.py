"""Finds the classes of an LLVM source that no instruction comes to."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from mddb.audit.finding import Finding, Related
from mddb.catalog.reader import Reader
from mddb.names import counted, some

_NOUNS = {"write": "write", "read": "read", "itinerary": "itinerary class"}


def findings(db: Reader, source_id: int) -> Iterator[Finding]:
    by_file: dict[tuple[str, str], dict[Related, int | None]] = defaultdict(dict)
    rows = db.rows("audit/unused_classes", source=source_id)
    for name, kind, form, path, line, model_id, is_listed in rows:
        if PurePosixPath(path).match("llvm/Target/*.td"):
            continue
        where = f"{path}:{line}"
        if form == "variant" and not is_listed:
            message = f"No instruction comes to the variant {name}, so its cases are never tried."
            yield Finding(name, message, where, [model_id] if model_id else [])
        else:
            by_file[path, kind][Related(name, where)] = model_id
    for (path, kind), members in by_file.items():
        file, related = PurePosixPath(path).name, list(members)
        message = (
            f"No instruction comes to {counted(len(related), _NOUNS[kind])} of {file}, so the "
            f"compiler makes no use of {some((each.name for each in related), 3)}."
        )
        models = () if None in members.values() else set(filter(None, members.values()))
        yield Finding(f"{kind} in {file}", message, related[0].where, models, related, "note")
