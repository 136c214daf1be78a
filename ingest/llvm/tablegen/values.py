"""Parses the values that llvm-tblgen prints: numbers, bits, strings, lists and dags."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias, TypeVar, cast

T = TypeVar("T")

MAX_NESTING = 100
# The limit on a count of cycles, units or bytes. It keeps sums within SQLite's 64 bits.
MAX_QUANTITY = 2**32


class Quoted(NamedTuple):
    """A string or code literal in a list or dag. (A plain ``str`` there is a record's name.)"""

    text: str


class Dag(NamedTuple):
    """A dag, ``(operator:$label arg:$name, ...)``. ``names`` has an entry for each of ``args``.

    In a cast to several types, ``operator`` is the text of the type list, such as ``[i32, i32]``.
    """

    operator: str
    args: tuple[Value, ...]
    names: tuple[str | None, ...]
    label: str | None = None


class Items(NamedTuple):
    """A list."""

    items: tuple[Value, ...]


# A parsed value. None is TableGen's `?`, or a `bits` value with an unknown bit.
Value: TypeAlias = int | str | Quoted | Dag | Items | None

# tblgen prints literals without escapes, so a literal ends at the first `"` or `}]` that is
# followed by a separator. An unterminated literal takes the rest of the text, to keep the scan
# linear.
_END = r"(?=, |[)\]]|:\$|\Z)"
_BITS = r"\{\ [^\s,]*+(?:,\ [^\s,]++)*+\ \}"
_TOKEN = re.compile(
    rf"""(
        \((?:\[[^()\[\]]*\])?[^\s()\[\],]*
      | "(?:.*?"{_END}|.*)
      | \[(?!\{{\ [01?](?:,|\ \}}))\{{(?:.*?\}}\]{_END}|.*)
      | {_BITS}
      | [)\[\]]
      | [^\s()\[\],:]+
    )(?::\$([^\s()\[\],]*))?""",
    re.VERBOSE | re.DOTALL,
)
_INTEGER = re.compile(r"-?[0-9]{1,20}")


def parse_value(text: str) -> Value:
    """The value that ``text`` holds. Raises ValueError unless it holds exactly one value."""
    outer: list[tuple[str, list[Value], list[str | None]]] = []
    opener = ""
    args: list[Value] = []
    names: list[str | None] = []
    for token, name in _TOKEN.findall(text):
        first = token[0]
        value: Value
        if first == "(" or token == "[":
            if len(outer) == MAX_NESTING:
                raise ValueError(f"it is nested deeper than the limit of {MAX_NESTING}")
            outer.append((opener, args, names))
            opener, args, names = token, [], []
            continue
        if first in ")]":
            value = _close(opener, first, args, names)
            opener, args, names = outer.pop()
        else:
            value = token if first.isalpha() else _atom(token)
        args.append(value)
        names.append(name or None)
    if outer or len(args) != 1:
        raise ValueError("it is not one complete value")
    return args[0]


def _close(opener: str, closer: str, args: list[Value], names: list[str | None]) -> Value:
    if opener == "[" and closer == "]":
        return Items(tuple(args))
    if len(opener) < 2 or closer != ")":
        raise ValueError("its brackets do not match")
    # Older versions print the operator's name without its dollar sign.
    operator, _, label = opener[1:].partition(":")
    return Dag(operator, tuple(args), tuple(names), label.lstrip("$") or None)


def _atom(token: str) -> Value:
    if token == "?":
        return None
    if token[0] in '"[':
        return Quoted(parse_string(token))
    if token[0] == "{" or _INTEGER.fullmatch(token):
        return parse_integer(token)
    return token


def parse_integer(text: str) -> int | None:
    """The value of an ``int``, ``bit`` or ``bits``; None if any bit is not known."""
    if text.startswith("{"):
        digits = text[2:-2].replace(", ", "")
        return None if digits.strip("01") else int(digits or "0", 2)
    if not _INTEGER.fullmatch(text):
        raise ValueError("it is not a number")
    return int(text)


def parse_quantity(text: str) -> int | None:
    number = parse_integer(text)
    return number and within_limit(number)


def within_limit(number: int) -> int:
    if abs(number) > MAX_QUANTITY:
        raise ValueError(f"it is larger than the limit of {MAX_QUANTITY:,} for a number")
    return number


def parse_string(text: str) -> str:
    """The content of a ``string`` or ``code`` value."""
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    if text.startswith("[{") and text.endswith("}]"):
        return text[2:-2]
    raise ValueError("it is not a string")


def parse_dag(text: str) -> Dag:
    value = parse_value(text)
    if not isinstance(value, Dag):
        raise ValueError("it is not a dag")
    return value


def parse_integers(text: str) -> tuple[int, ...]:
    return tuple(map(within_limit, _items(text, int)))


def parse_names(text: str) -> tuple[str, ...]:
    return _items(text, str)


def parse_strings(text: str) -> tuple[str, ...]:
    return tuple(item.text for item in _items(text, Quoted))


def parse_dags(text: str) -> tuple[Dag, ...]:
    return _items(text, Dag)


def _items(text: str, kind: type[T]) -> tuple[T, ...]:
    value = parse_value(text)
    if not isinstance(value, Items) or not all(isinstance(item, kind) for item in value.items):
        raise ValueError("it is not a list of the expected type")
    return cast("tuple[T, ...]", value.items)
