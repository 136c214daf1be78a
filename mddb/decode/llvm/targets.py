"""What is particular to each target's assembler. ``targets.toml`` explains the fields."""

import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mddb.decode.decoder import Flow


class Choice(NamedTuple):
    use: str
    directive: str | None = None
    text: str | None = None
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    default: bool = False


class Rewrite(NamedTuple):
    pattern: str
    replacement: str
    unless: str | None = None


class Target(NamedTuple):
    setups: Sequence[Choice]
    settings: Sequence[Sequence[Choice]]
    preamble: Sequence[str]
    rewrites: Sequence[Rewrite]
    fillers: Sequence[str]
    flow: Sequence[tuple[Flow, str]]


def target_named(name: str) -> Target:
    fields = _table().get(name, {})
    setups = fields.get("setups", [{"use": f"-triple={''.join(name.lower().split())}"}])
    return Target(
        [Choice(**each) for each in setups],
        [[Choice(**each) for each in rivals] for rivals in fields.get("settings", {}).values()],
        fields.get("preamble", ()),
        [Rewrite(*each) for each in fields.get("rewrites", ())],
        fields.get("fillers", ()),
        fields.get("flow", ()),
    )


@cache
def _table() -> Mapping[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def directed(rivals: Sequence[Choice], directives: Sequence[str]) -> Choice | None:
    """The choice that the latest directive about them makes."""
    for directive in reversed(directives):
        text = " ".join(directive.lower().split())
        for choice in rivals:
            if choice.directive and re.match(choice.directive, text):
                return choice
    return None


def inferred(rivals: Sequence[Choice], code: str, features: Collection[str] | None) -> Choice:
    """The choice that the code or else the CPU calls for. ``features`` is None if unknown."""
    for choice in rivals:
        if choice.text and re.search(choice.text, code, re.MULTILINE | re.IGNORECASE):
            return choice
    if features is not None:
        for choice in rivals:
            lacking = choice.lacks and not any(name in features for name in choice.lacks)
            if lacking or any(name in features for name in choice.has):
                return choice
    return next((choice for choice in rivals if choice.default), rivals[0])
