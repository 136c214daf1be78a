"""The ``batch`` command, which answers one question for each line of standard input.

A line is either a command line or a JSON object.
"""

import inspect
import json
import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin

import click

from mddb import database
from mddb.answer import Answer
from mddb.cli import mddb, query
from mddb.cli.formats import objects, to_json
from mddb.cli.rows import RowsCommand, allow_stale_option
from mddb.cli.terminal import arriving_lines, say, show
from mddb.database import Database
from mddb.errors import MddbError, QueryError
from mddb.names import near


@click.command()
@allow_stale_option
@click.pass_context
def batch(ctx: click.Context) -> None:
    """Answer commands from standard input, one on each line.

    A line is quoted as in a shell, without the leading mddb. It may instead be a JSON object with
    "command" and the library's arguments, which is quicker. Each line gets one line in reply:
    {"rows": [...]} or {"error": "..."}. Each distinct note is printed once, on standard error.

    \b
    Examples:
      echo 'query latency load alu --cpu tern1' | mddb batch
      echo '{"command": "query latency", "producer": "mul", "cpu": "tern1"}' | mddb batch
    """
    root = ctx.find_root()
    printed_notes: set[str] = set()
    for line in _lines(root.obj):
        try:
            answer = (_answer_json if line.lstrip().startswith("{") else _answer_words)(root, line)
        except MddbError as error:
            show(to_json({"error": str(error)}))
        except click.ClickException as error:
            show(to_json({"error": error.format_message()}))
        else:
            for note in answer.notes:
                if note not in printed_notes:
                    printed_notes.add(note)
                    say(note)
            show(to_json({"rows": objects(answer)}))


def _lines(db: Database) -> Iterator[str]:
    """The lines of standard input.

    The sources' files are checked for edits once for each group of lines that arrives together.
    """
    allow_stale = db.allow_stale
    for lines in arriving_lines():
        with database.asked_together(db):
            for line in lines:
                db.allow_stale = allow_stale  # undo an --allow-stale on the previous line
                yield line


def _answer_words(root: click.Context, line: str) -> Answer[Any]:
    command, words = _command(root, _split(line))
    _refuse_standard_input(words)
    ctx = command.make_context(command.name, words, root, help_option_names=[])
    return command.reply(ctx, "json").whole()


def _answer_json(root: click.Context, line: str) -> Answer[Any]:
    try:
        arguments = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"the line is not JSON: {error}") from None
    name = arguments.pop("command", None)
    if not isinstance(name, str):
        raise click.UsageError('expected "command", as in {"command": "query cpus"}')
    _refuse_standard_input(arguments.values())
    if (allow_stale := arguments.pop("allow_stale", None)) is not None:
        _check_type("allow_stale", allow_stale, (bool,))
        root.obj.allow_stale = allow_stale
    return _call(root.obj, name, arguments)


def _split(line: str) -> list[str]:
    if "\0" in line:
        raise click.UsageError("the line holds a NUL character; is it UTF-16? mddb reads UTF-8")
    if not any(mark in line for mark in "'\"\\"):
        return line.split()  # much faster than shlex
    try:
        return shlex.split(line)
    except ValueError as error:
        raise click.UsageError(str(error).lower()) from None


def _command(root: click.Context, words: list[str]) -> tuple[RowsCommand, list[str]]:
    """The command that the first words name, and the remaining words."""
    command: click.Command | None = root.command
    name = None
    while isinstance(command, click.Group):
        if not words or words[0].startswith("-"):
            raise click.UsageError("expected a command")
        name, command, words = command.resolve_command(root, words)
    if not isinstance(command, RowsCommand):
        raise click.UsageError(f"{name} prints no rows, so it cannot be part of a batch")
    return command, words


def _refuse_standard_input(values: Iterable[object]) -> None:
    if "-" in values:
        raise click.UsageError("standard input holds the batch, so a command cannot read it")


_JSON_TYPES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list of strings",
    dict: "an object",
}


class _JsonSignature(NamedTuple):
    """The parameters of a `Database` method.

    ``types``: the JSON types that each parameter accepts.
    ``required``: the parameters that have no default.
    ``starred``: the name of the ``*args`` parameter, if there is one.
    """

    types: dict[str, tuple[type, ...]]
    required: list[str]
    starred: str | None


def _call(db: Database, command: str, json_arguments: dict[str, Any]) -> Answer[Any]:
    """Call the `Database` method for a command. Arguments that are null are omitted."""
    method = _method(command)
    if method == "latency" and json_arguments.get("consumer") is not None:
        method = "pair_latency"
    signature = _signature(method)
    arguments = {}
    for key, value in json_arguments.items():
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
    """The name of the `Database` method for a command that prints rows."""
    name = command.removeprefix("query ").replace("_", "-")
    commands = (group.get_command(click.Context(group), name) for group in (query, mddb))
    if name != "pair-latency" and not any(isinstance(each, RowsCommand) for each in commands):
        hint = near(name, query.list_commands(click.Context(query)))
        raise QueryError(f"{command} is no command that gives rows{hint}")
    return name.replace("-", "_")


@cache
def _signature(method: str) -> _JsonSignature:
    _, *parameters = inspect.signature(getattr(Database, method)).parameters.values()
    types: dict[str, tuple[type, ...]] = {}
    required, starred = [], None
    for each in parameters:
        if each.kind is each.VAR_POSITIONAL:
            starred, types[each.name] = each.name, (str, list)
            continue
        # Evaluate only this annotation. get_type_hints would also evaluate the return type, which
        # would import the modules of all the questions.
        types[each.name] = _json_types(eval(each.annotation, vars(database)))
        if each.default is each.empty:
            required.append(each.name)
    return _JsonSignature(types, required, starred)


def _json_types(hint: Any) -> tuple[type, ...]:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    classes = tuple(get_origin(choice) or choice for choice in choices)
    classes += (int,) if float in classes else ()
    return tuple(
        each
        for each in _JSON_TYPES
        if each in classes or (each is not bool and issubclass(each, classes))
    )
