"""Calls a question of `Database` with arguments from JSON, checked against its signature."""

import inspect
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

import click

from mddb import database
from mddb.answer import Answer
from mddb.cli import mddb
from mddb.cli.query import query
from mddb.cli.rows import RowsCommand
from mddb.database import Database
from mddb.errors import QueryError
from mddb.names import near

_JSON_TYPES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list of strings",
    dict: "an object",
}


class _Signature(NamedTuple):
    """``types`` holds the JSON types of each argument; ``starred`` is the name of ``*terms``."""

    types: dict[str, tuple[type, ...]]
    required: list[str]
    starred: str | None


def call(db: Database, command: str, given: dict[str, Any]) -> Answer[Any]:
    """``command`` is spelled as on the command line or as the method; null leaves a value out."""
    method = _method(command)
    if method == "latency" and given.get("consumer") is not None:
        method = "pair_latency"
    signature = _signature(method)
    arguments = {}
    for key, value in given.items():
        if value is not None:
            name = f"{key}_" if f"{key}_" in signature.types else key
            if name not in signature.types:
                raise QueryError(f"{command} takes no {key}, only {', '.join(signature.types)}")
            _check_type(key, value, signature.types[name])
            arguments[name] = value
    if missing := [name for name in signature.required if name not in arguments]:
        raise QueryError(f"{command} needs {' and '.join(missing)}")
    starred = arguments.pop(signature.starred or "", ())
    positional = [starred] if isinstance(starred, str) else starred
    answer: Answer[Any] = getattr(db, method)(*positional, **arguments)
    return answer


def _check_type(key: str, value: object, types: tuple[type, ...]) -> None:
    items = value if isinstance(value, list) else ()
    if type(value) not in types or not all(isinstance(item, str) for item in items):
        raise QueryError(f"{key} must be {' or '.join(_JSON_TYPES[each] for each in types)}")
    if any("\0" in text for text in ([value] if isinstance(value, str) else items)):
        raise QueryError(f"{key} holds a NUL character")


@cache
def _method(command: str) -> str:
    """A command that prints rows has a method of the same name."""
    name = command.removeprefix("query ").replace("_", "-")
    found = (group.get_command(click.Context(group), name) for group in (query, mddb))
    if name != "pair-latency" and not any(isinstance(each, RowsCommand) for each in found):
        hint = near(name, query.list_commands(click.Context(query)))
        raise QueryError(f"{command} is no command that gives rows{hint}")
    return name.replace("-", "_")


@cache
def _signature(method: str) -> _Signature:
    _, *parameters = inspect.signature(getattr(Database, method)).parameters.values()
    types: dict[str, tuple[type, ...]] = {}
    required, starred = [], None
    for each in parameters:
        if each.kind is each.VAR_POSITIONAL:
            starred, types[each.name] = each.name, (str, list)
            continue
        # get_type_hints would also evaluate the result's type, and so import every question.
        types[each.name] = _json_types(eval(each.annotation, vars(database)))
        if each.default is each.empty:
            required.append(each.name)
    return _Signature(types, required, starred)


def _json_types(hint: Any) -> tuple[type, ...]:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    classes = tuple(get_origin(choice) or choice for choice in choices)
    classes += (int,) if float in classes else ()
    return tuple(
        each
        for each in _JSON_TYPES
        if each in classes or (each is not bool and issubclass(each, classes))
    )
