"""Reads a page's data back, as its script does."""

import json
import re
from types import SimpleNamespace


def chapters(path):
    (text,) = re.findall(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"))
    packed, made = json.loads(text), []
    for value in packed["values"]:
        if isinstance(value, list):
            layout, parts = value[0], [made[place] for place in value[1:]]
            fields = packed["layouts"][layout] if layout >= 0 else None
            value = SimpleNamespace(**dict(zip(fields, parts, strict=True))) if fields else parts
        made.append(value)
    return made[-1]


def pairs(heat_map):
    """The map unfolded: each producer, consumer and cell."""
    for producers, cells in zip(heat_map.rows, heat_map.cells, strict=True):
        for consumers, cell in zip(heat_map.columns, cells, strict=True):
            yield from ((first, second, cell) for first in producers for second in consumers)


def pair_rows(database, producer, consumer, **scope):
    """What `query latency` says about two members of a map."""
    (first, _, defined), (second, _, used) = (m.name.partition(" op") for m in (producer, consumer))
    if defined:
        first, second = f"insn:{producer.example}", f"insn:{consumer.example}"
    else:
        first, second = f"class:{first}", f"class:{second}"
    return database.pair_latency(first, second, def_=defined or None, use=used or None, **scope)
