"""What the commands that print rows have in common."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import click

from mddb.answer import Answer, Note
from mddb.cli.formats import FORMATS
from mddb.cli.terminal import say, show


class Reply(NamedTuple):
    """What such a command returns: its rows, and how to lay them out for a person.

    ``formats`` adds or replaces formats, and ``status`` is the exit status.
    """

    answer: Answer[Any]
    table: Callable[[Answer[Any]], str]
    formats: Mapping[str, Callable[[Answer[Any]], str]] = {}
    status: int = 0


class RowsCommand(click.Command):
    """A command whose function returns a `Reply`. This class adds ``--format`` and prints."""

    def __init__(self, *args: Any, more_formats: tuple[str, ...] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        formats = click.Choice(["table", *FORMATS, *more_formats])
        self.params.append(
            click.Option(["--format"], type=formats, default="table", help="How to print the rows.")
        )

    def reply(self, ctx: click.Context, output_format: str) -> Reply:
        ctx.meta["mddb.format"] = output_format
        del ctx.params["format"]
        reply: Reply = super().invoke(ctx)
        return reply

    def invoke(self, ctx: click.Context) -> None:
        output_format = ctx.params["format"]
        reply = self.reply(ctx, output_format)
        for_person = output_format == "table"
        if text := {"table": reply.table, **FORMATS, **reply.formats}[output_format](reply.answer):
            show(text, styles=for_person)
        for note in reply.answer.notes:
            kind = note.kind if isinstance(note, Note) else None
            # A table shows what its terms matched.
            if not (for_person and kind == "matched"):
                say(note, "warning" if kind == "warning" else None)
        if reply.status:
            ctx.exit(reply.status)


def wants_table() -> bool:
    """Whether the running command prints for a person, who may be told more than a script."""
    return bool(click.get_current_context().meta["mddb.format"] == "table")
