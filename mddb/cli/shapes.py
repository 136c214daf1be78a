"""Parses the lines of a batch once for each shape: click takes longer than an answer does."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeGuard

import click

# With a number, it stands for the word at that position. The character is for private use.
_BLANK = "\ue000"


def context(root: click.Context, command: click.Command, words: Sequence[str]) -> click.Context:
    """What ``command.make_context`` would return."""
    shape = tuple(word if word.startswith("-") else None for word in words)
    template = None if _BLANK in "".join(words) else _template(root, command, shape)
    if template is None:
        return command.make_context(command.name, list(words), root, help_option_names=[])
    ctx = click.Context(command, root, command.name)
    ctx.params = {name: _filled(value, words) for name, value in template.items()}
    return ctx


@lru_cache(maxsize=256)
def _template(
    root: click.Context, command: click.Command, shape: tuple[str | None, ...]
) -> dict[str, Any] | None:
    """The parameters with blanks for the words; None unless each is taken as plain text."""
    words = [word or f"{_BLANK}{position}" for position, word in enumerate(shape)]
    try:
        parameters = command.make_context(command.name, words, root, help_option_names=[]).params
    except click.UsageError:
        return None
    plain = [parameters.get(p.name or "") for p in command.params if p.type is click.STRING]
    values = [item for value in plain for item in (value if isinstance(value, tuple) else [value])]
    return parameters if sum(map(_is_blank, values)) == shape.count(None) else None


def _is_blank(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value.startswith(_BLANK)


def _filled(value: object, words: Sequence[str]) -> object:
    if isinstance(value, tuple):
        return tuple(_filled(item, words) for item in value)
    return words[int(value[1:])] if _is_blank(value) else value
