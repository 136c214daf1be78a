"""Parses YAML into a tree with line numbers. Scalars stay strings, so `no` is not False."""

from collections.abc import Iterator
from typing import NamedTuple

import yaml

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.text import tidy
from mddb.limits import Limit

DEPTH = Limit(20, "levels of nesting")

_NULLS = ("", "~", "null", "Null", "NULL")
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


class YamlNode(NamedTuple):
    """A YAML node.

    `get` returns a null node for a missing key. `text`, `items` and `fields` raise an InputError if
    the node is of another kind.
    """

    path: str
    line: int
    value: "str | list[YamlNode] | dict[str, YamlNode] | None"

    @property
    def place(self) -> Place:
        return Place(self.path, self.line)

    @property
    def text(self) -> str:
        if isinstance(self.value, list | dict):
            raise self.error("expected one value, not a list or a mapping")
        return self.value or ""

    @property
    def items(self) -> "list[YamlNode]":
        if isinstance(self.value, str | dict):
            raise self.error("expected a list")
        return self.value or []

    @property
    def fields(self) -> "dict[str, YamlNode]":
        if isinstance(self.value, str | list):
            raise self.error("expected a mapping")
        return self.value or {}

    def get(self, key: str) -> "YamlNode":
        return self.fields.get(key) or YamlNode(self.path, self.line, None)

    def error(self, message: str) -> InputError:
        return InputError(self.path, self.line, message)


def documents(text: str, path: str) -> Iterator[YamlNode]:
    """The YAML documents in a text.

    They are built from parser events, because PyYAML's composer has no limit on recursion.
    """
    events = yaml.parse(tidy(text), _LOADER)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                yield _node(event, events, path, {})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(path, line, f"is not YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise InputError(path, None, "is not YAML: it holds a control character") from None


def _node(
    event: yaml.Event,
    events: Iterator[yaml.Event],
    path: str,
    anchors: dict[str | None, YamlNode],
    depth: int = 0,
) -> YamlNode:
    """The node that starts with ``event``. Its children are consumed from ``events``."""
    assert isinstance(event, yaml.NodeEvent)
    line = event.start_mark.line + 1 if event.start_mark else 1
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise InputError(path, line, f"no anchor is called {event.anchor}")
        return anchors[event.anchor]._replace(line=line)
    if isinstance(event, yaml.ScalarEvent):
        null = not event.style and event.value in _NULLS
        node = YamlNode(path, line, None if null else event.value)
    else:
        DEPTH.check(depth, Place(path, line))
        parts = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            parts.append(_node(inner, events, path, anchors, depth + 1))
        is_list = isinstance(event, yaml.SequenceStartEvent)
        node = YamlNode(path, line, parts if is_list else _mapping(parts))
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _mapping(parts: list[YamlNode]) -> dict[str, YamlNode]:
    fields = {}
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        if key.text == "<<":
            raise key.error("a merge key (<<) is not followed; write the fields out")
        if key.text in fields:
            raise key.error(f"{key.text} is given twice")
        fields[key.text] = value
    return fields
