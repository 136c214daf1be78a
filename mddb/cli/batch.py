"""``batch``."""

import json
import shlex
from collections.abc import Iterable
from typing import Any

import click

from mddb.answer import Answer
from mddb.cli.calls import call
from mddb.cli.formats import objects, to_json
from mddb.cli.rows import RowsCommand
from mddb.cli.terminal import say, show, standard_input
from mddb.errors import MddbError


@click.command()
@click.pass_context
def batch(ctx: click.Context) -> None:
    """Answer one command a line from standard input.

    A line is quoted as in a shell, without the leading mddb. It may instead be a JSON object with
    "command" and the library's arguments, which is quicker. Each gets one line in reply:
    {"rows": [...]} or {"error": "..."}. A note goes to standard error, once.

    \b
    Examples:
      echo 'query latency load alu --cpu tern1' | mddb batch
      echo '{"command": "query latency", "producer": "mul", "cpu": "tern1"}' | mddb batch
    """
    root = ctx.find_root()
    said: set[str] = set()
    for line in standard_input():
        try:
            answer = (_answer_json if line.lstrip().startswith("{") else _answer_words)(root, line)
        except MddbError as error:
            show(to_json({"error": str(error)}))
        except click.ClickException as error:
            show(to_json({"error": error.format_message()}))
        else:
            for note in answer.notes:
                if note not in said:
                    said.add(note)
                    say(note)
            show(to_json({"rows": objects(answer)}))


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
    return call(root.obj, name, arguments)


def _split(line: str) -> list[str]:
    if "\0" in line:
        raise click.UsageError("the line holds a NUL character; is it UTF-16? mddb reads UTF-8")
    if not any(mark in line for mark in "'\"\\"):
        return line.split()  # shlex reads a character at a time
    try:
        return shlex.split(line)
    except ValueError as error:
        raise click.UsageError(str(error).lower()) from None


def _command(root: click.Context, words: list[str]) -> tuple[RowsCommand, list[str]]:
    """The command that the first words name, and the other words."""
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
