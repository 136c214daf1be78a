"""``report``: one HTML page that holds its own data, style and script."""

import os
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from mddb import __version__
from mddb.atomic import replacing
from mddb.audit import audit
from mddb.audit.registry import all_rules
from mddb.catalog.scope import Scope
from mddb.errors import InputError
from mddb.names import some
from mddb.report.gathering import Chapter, chapter, check_size


@dataclass(frozen=True)
class Report:
    """A summary of a written page. ``size`` is in bytes. The ``notes`` also appear on the page."""

    path: Path
    size: int
    cpus: int
    notes: list[str]


def report(scope: Scope, output: Path, database: Path) -> Report:
    check_size(scope)
    if os.path.exists(output) and output.samefile(database):
        raise InputError(str(output), None, "is the database; give another --output")
    with replacing(output) as file:
        rules = all_rules(())
        notes = audit(scope, rules).notes
        chapters = [chapter(scope, source, rules) for source in scope.sources]
        size = file.write(render(chapters, notes).encode(errors="backslashreplace"))
    return Report(output, size, sum(map(scope.cpu_count, scope.sources)), notes)


# The page's scripts. They are joined into one module, so each may use those before it.
_SCRIPTS = (
    "unpack", "elements", "address", "search", "assembly", "paged_list", "cross_reference",
    "cpus", "map_axes", "pair", "heat_map", "diagrams", "instructions", "findings", "main",
)  # fmt: skip
_STYLES = ("page", "heat_map", "lists")


def render(chapters: Sequence[Chapter], notes: Sequence[str]) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    return environment.from_string(_asset("page.html")).render(
        title=some(chapter.source for chapter in chapters),
        version=__version__,
        notes=notes,
        data=pack(chapters),
        script=Markup(script),
        style=Markup(style),
        script_hash=_digest(script),
        style_hash=_digest(style),
    )


def _asset(name: str) -> str:
    return files("mddb.report").joinpath("assets", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """The hash by which the Content-Security-Policy allows a script or a style."""
    return b64encode(sha256(text.encode()).digest()).decode()


_LIST = -1


def pack(root: object) -> dict[str, object]:
    """The page's data as two flat lists, ``values`` and ``layouts``. Equal objects are stored once.

    The root is the last value. A scalar is stored unchanged. A record or a sequence is stored as
    ``[layout, index, index, ...]``, with the index in ``values`` of each item. ``layout`` is -1 for
    a sequence. For a record, it is the index in ``layouts`` of the record's field names.
    """
    layouts: dict[tuple[str, ...], int] = {}
    # The key includes the type, since True == 1.
    indexes: dict[tuple[type, object], int] = {}
    by_identity: dict[int, int] = {}

    def index_of(value: object) -> int:
        if (index := by_identity.get(id(value))) is None:
            flat = flattened(value)
            index = by_identity[id(value)] = indexes.setdefault((type(flat), flat), len(indexes))
        return index

    def flattened(value: object) -> object:
        if isinstance(value, list | tuple):
            fields, parts = getattr(value, "_fields", None), value
        elif is_dataclass(value):
            fields, parts = tuple(vars(value)), list(vars(value).values())
        else:
            return value
        layout = _LIST if fields is None else layouts.setdefault(fields, len(layouts))
        return layout, *map(index_of, parts)

    index_of(root)
    return {"layouts": list(layouts), "values": [value for _, value in indexes]}
