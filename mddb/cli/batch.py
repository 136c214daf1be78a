"""``batch``."""

import shlex

import click

from mddb.answer import Answer
from mddb.cli.formats import objects, to_json
from mddb.cli.rows import RowsCommand
from mddb.cli.shapes import context
from mddb.cli.terminal import say, show, standard_input
from mddb.errors import MddbError


@click.command()
@click.pass_context
def batch(ctx: click.Context) -> None:
    """Answer one command a line from standard input.

    A line is quoted as in a shell, without the leading mddb. Each gets one line in reply:
    {"rows": [...]} or {"error": "..."}. A note goes to standard error, once.

    \b
    Example:
      echo 'query latency load alu --cpu tern1' | mddb batch
    """
    root = ctx.find_root()
    said: set[str] = set()
    for line in standard_input():
        try:
            answer = _answer(root, _split(line))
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


def _split(line: str) -> list[str]:
    # shlex reads a character at a time, which takes as long as the answer does.
    if not any(mark in line for mark in "'\"\\"):
        return line.split()
    try:
        return shlex.split(line)
    except ValueError as error:
        raise click.UsageError(str(error).lower()) from None


def _answer(root: click.Context, words: list[str]) -> Answer[object]:
    command: click.Command | None = root.command
    name = None
    while isinstance(command, click.Group):
        if not words or words[0].startswith("-"):
            raise click.UsageError("expected a command")
        name, command, words = command.resolve_command(root, words)
    if not isinstance(command, RowsCommand):
        raise click.UsageError(f"{name} prints no rows, so it cannot be part of a batch")
    if "-" in words:
        raise click.UsageError("standard input holds the batch, so a command cannot read it")
    return command.reply(context(root, command, words), "json").answer
