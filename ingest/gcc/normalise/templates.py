"""Reads each alternative's assembly and mnemonics out of an output template."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

_ESCAPE = re.compile(r"%(?:[A-Za-z]?[0-9]+|.)")
_DIALECTS = re.compile(r"\{([^{}]*)\}")
_MNEMONIC = re.compile(r"(?:\s|\\[tn]|[\w.$]++:)*+([A-Za-z_][\w.]*+)(?![<\w])(?!\s*+=)")
_HEAD = re.compile(r"(?:\s|\\[tn])*+([A-Za-z][\w.]*+)(?:\s++[^\s=]|\\t|\Z)")

_LITERAL = r'"((?:[^"\\\n]++|\\.)*+)"'
_UNCLOSED_LITERAL = r'"(?:[^"\\\n]++|\\.)*+'
_C_TOKEN = re.compile(
    rf"\breturn\b((?:{_LITERAL}|[^;\"])*+)(?:{_UNCLOSED_LITERAL})?"
    rf"|\bcase\s+([0-9]{{1,4}})\s*:|\b(default)\s*:|\b(break)\b"
)
_RETURNED = re.compile(rf"(?:^|[?:])[\s(]*+{_LITERAL}|{_LITERAL}")
_SWITCH = re.compile(r"\bswitch\s*\(\s*(which_alternative\s*\))?")


class Output(NamedTuple):
    """``asm`` is None where C code chooses the text."""

    asm: str | None
    mnemonics: tuple[str, ...]


def template_lines(template: str) -> list[str]:
    """After an ``@``, each of these is the template of one alternative."""
    return [line for line in map(str.strip, template.removeprefix("@").split("\n")) if line]


@lru_cache(maxsize=1024)
def outputs(template: str | None, count: int) -> Sequence[Output]:
    """What each of ``count`` alternatives prints."""
    if template is None:
        return [Output(None, ())] * count
    if template.startswith("*"):
        return [Output(None, _mnemonics_of_all(texts)) for texts in _returned(template, count)]
    found = list(map(_output, template_lines(template) if template[:1] == "@" else [template]))
    if len(found) == 1:
        return found * count
    return found[:count] + [Output(None, ())] * (count - len(found))


def _output(line: str) -> Output:
    if line.startswith("*"):
        return Output(None, _mnemonics_of_all(_returned(line, 1)[0]))
    return Output(line.strip(), mnemonics(line))


def _mnemonics_of_all(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(mnemonic for text in texts for mnemonic in mnemonics(text)))


@lru_cache(maxsize=4096)
def mnemonics(asm: str) -> tuple[str, ...]:
    """The first instruction's name in each assembler dialect: ``add{l}`` is add, then addl."""
    if plain := _HEAD.match(asm):
        return (plain[1].lower().rstrip("."),)
    text = _ESCAPE.sub("", asm)
    pieces = _DIALECTS.split(text)
    choices = [piece.split("|") for piece in pieces[1::2]]
    found = []
    for dialect in range(min(max([2, *map(len, choices)]), 4)):
        pieces[1::2] = [choice[dialect] if dialect < len(choice) else "" for choice in choices]
        if word := _MNEMONIC.match("".join(pieces)):
            found.append(word[1].lower().rstrip("."))
    if len(found) > 1 and found[0].startswith(found[1]):
        found.reverse()
    return tuple(dict.fromkeys(found))


def _returned(code: str, count: int) -> list[list[str]]:
    """The string literals that C code can return for each alternative.

    They are told apart only under a lone ``switch (which_alternative)``.
    """
    texts: list[list[str]] = [[] for _ in range(count)]
    if '"' not in code:
        return texts
    switches = _SWITCH.findall(code)
    by_case = len(switches) == 1 and bool(switches[0])
    everyone = set(range(count))
    current, labelled, after_label = everyone, set[int](), False
    for token in _C_TOKEN.finditer(code):
        expression, _, case, default, _ = token.groups()
        if expression is not None:
            literals = [found for found, _ in _RETURNED.findall(expression) if found]
            for alternative in current:
                texts[alternative] += literals
        elif by_case and (case or default):
            numbers = {int(case)} & everyone if case else everyone - labelled
            labelled |= numbers
            current = current | numbers if after_label else numbers
        elif token[0] == "break":
            current = everyone
        after_label = bool(case or default)
    return texts
