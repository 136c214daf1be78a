"""The options and the output code shared by the commands that print rows."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from mddb.answer import Answer, Note, Pages, joined
from mddb.cli.formats import FORMATS
from mddb.cli.terminal import say, show, show_patch
from mddb.database import Database, file_locations
from mddb.description.place import Place
from mddb.errors import MddbError

if TYPE_CHECKING:
    from mddb.patching.patch import Patch


def complete_source(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _complete(ctx, start, lambda db: [row.source for row in db.sources()])


def _complete_cpu(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    source = ctx.params.get("source")
    return _complete(ctx, start, lambda db: [row.cpu for row in db.cpus(source=source)])


def _complete(ctx: click.Context, start: str, names: Callable[[Database], list[str]]) -> list[str]:
    try:
        with Database(ctx.find_root().params.get("db"), allow_stale=True) as db:
            return sorted({name for name in names(db) if name.startswith(start)})
    except MddbError:
        return []


source_option = click.option(
    "--source",
    metavar="SOURCE",
    multiple=True,
    callback=lambda _ctx, _parameter, names: ",".join(names) or None,
    shell_complete=complete_source,
    help="A source (gcc/riscv), its last part (riscv) or a glob. May be repeated."
    " The default is every source except snapshots.",
)
cpu_option = click.option(
    "--cpu",
    "--mcpu",
    "--mtune",
    metavar="CPU",
    multiple=True,
    shell_complete=_complete_cpu,
    help="An LLVM processor or a GCC -mtune name or model. May be repeated.",
)
assume_option = click.option(
    "--assume",
    metavar="[!]NAME",
    multiple=True,
    help="Take a guard or condition as true, or with ! as false. May be repeated.",
)
explain_option = click.option(
    "--explain", is_flag=True, help="Show each step with its source line."
)
all_option = click.option("--all", "every", is_flag=True, help="Do not merge or leave out rows.")


def _allow_stale(ctx: click.Context, _: click.Parameter, given: bool) -> None:
    if given and ctx.obj:
        ctx.obj.allow_stale = True


allow_stale_option = click.option(
    "--allow-stale",
    is_flag=True,
    expose_value=False,
    callback=_allow_stale,
    help="Answer from the database as it is, even if a source's files have changed.",
)


def scope_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add ``--source`` and ``--cpu`` to a command, and pass it the `Database` first."""
    return source_option(cpu_option(click.pass_obj(function)))


class Reply(NamedTuple):
    """The result of a `RowsCommand`'s function.

    ``answer``: the rows, either all at once or as pages that are printed as they are computed.
    ``table``: the function that lays out rows for ``--format table``.
    ``formats``: functions for other formats, which add to or replace the standard ones.
    ``status``: the exit status.
    """

    answer: Answer[Any] | Pages[Any]
    table: Callable[[Answer[Any]], str]
    formats: Mapping[str, Callable[[Answer[Any]], str]] = {}
    status: int = 0

    def whole(self) -> Answer[Any]:
        return self.answer if isinstance(self.answer, Answer) else joined(self.answer)


class RowsCommand(click.Command):
    """A command that prints the `Reply` of its function.

    It adds the options ``--format`` and, except for ``sources`` and ``rules``, ``--allow-stale``.
    """

    def __init__(self, *args: Any, more_formats: tuple[str, ...] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.name not in ("sources", "rules"):
            allow_stale_option(self)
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
        finally:  # print the notes even if `head` closed the pipe
            _say_notes(notes, for_person)
        if reply.status:
            ctx.exit(reply.status)


def _say_notes(notes: list[str], for_person: bool) -> None:
    for note in notes:
        kind = note.kind if isinstance(note, Note) else None
        # In table format, skip the notes that say what a term matched, since the table shows that.
        if not (for_person and kind == "matched"):
            say(note, "warning" if kind == "warning" else None)


def wants_table() -> bool:
    """Whether the running command has ``--format table``, which can show extra rows."""
    return bool(click.get_current_context().meta["mddb.format"] == "table")


def wants_patch() -> bool:
    """Whether the running command has ``--format patch``."""
    return bool(click.get_current_context().meta["mddb.format"] == "patch")


def patch_reply(patch: "Patch", status: int) -> Reply:
    """The reply of ``--format patch``. The patch's notes list what could not be fixed."""

    def printed(_: object) -> str:
        show_patch(patch.diff)
        return ""

    return Reply(patch, printed, {"patch": printed}, status)


def place_formatter(db: Database) -> Callable[[str, Place | None], str]:
    """A function that formats a place as ``path:line``, with a path valid in the current folder."""
    files = file_locations(db)

    def place(source: str, where: Place | None) -> str:
        if where is None:
            return source
        path = where.path
        if location := files.get((source, path)):
            relative = os.path.relpath(location)
            path = min(relative, location, key=len) if relative.startswith("..") else relative
        return f"{path}:{where.line}"

    return place
