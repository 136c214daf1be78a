"""What the commands that print rows have in common."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

import click

from mddb.answer import Answer, Note, Pages, joined
from mddb.cli.formats import FORMATS
from mddb.cli.terminal import say, show


class Reply(NamedTuple):
    """What such a command returns: its rows, and how to lay them out for a person.

    The rows are one answer, or pages that are printed as they come. ``formats`` adds or replaces
    formats, and ``status`` is the exit status.
    """

    answer: Answer[Any] | Pages[Any]
    table: Callable[[Answer[Any]], str]
    formats: Mapping[str, Callable[[Answer[Any]], str]] = {}
    status: int = 0

    def whole(self) -> Answer[Any]:
        return self.answer if isinstance(self.answer, Answer) else joined(self.answer)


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
        notes: list[str] = []

        def pages() -> Iterator[Answer[Any]]:
            for page in [reply.answer] if isinstance(reply.answer, Answer) else reply.answer:
                notes[:] = page.notes
                yield page

        if not isinstance(reply.answer, Answer):
            ctx.with_resource(closing(reply.answer))
        layout = {"table": reply.table, **reply.formats}.get(output_format)
        texts = map(layout, pages()) if layout else FORMATS[output_format](pages())
        try:
            for text in filter(None, texts):
                show(text, styles=for_person)
        finally:  # a warning holds for the rows that `head` took, too
            _say_notes(notes, for_person)
        if reply.status:
            ctx.exit(reply.status)


def _say_notes(notes: list[str], for_person: bool) -> None:
    for note in notes:
        kind = note.kind if isinstance(note, Note) else None
        # A table shows what its terms matched.
        if not (for_person and kind == "matched"):
            say(note, "warning" if kind == "warning" else None)


def wants_table() -> bool:
    """Whether the running command prints a table, which may have more rows than a script gets."""
    return bool(click.get_current_context().meta["mddb.format"] == "table")
