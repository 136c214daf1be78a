"""The ``mddb`` command: it parses arguments, calls `mddb.Database` and prints."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import Any

import click

from mddb import __version__
from mddb.cli.terminal import say
from mddb.database import Database, Progress
from mddb.errors import InputError, MddbError, QueryError
from mddb.names import near


class LazyGroup(click.Group):
    """A click group that imports a command's module only when the command is needed.

    ``modules`` maps each command to the module of `mddb.cli` that defines it. The value is None for
    a command that is registered with click's usual decorator.
    """

    def __init__(self, *args: Any, modules: dict[str, str | None], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.modules and cmd_name not in self.commands:
            for value in vars(import_module(f"mddb.cli.{self.modules[cmd_name]}")).values():
                if isinstance(value, click.Command) and value.name == cmd_name:
                    self.add_command(value)
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in self.modules and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"there is no command {name}{self._hint(ctx, name)}")
        command_name, command, words = super().resolve_command(ctx, args)
        if command is not None and not isinstance(command, LazyGroup):
            _refuse_repeats(command, ctx, words)
        return command_name, command, words

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def _hint(self, ctx: click.Context, name: str) -> str:
        for other in self.modules:
            group = self.get_command(ctx, other)
            if isinstance(group, LazyGroup) and name in group.modules:
                return f"; did you mean {other} {name}?"
        return near(name, self.modules)


def _refuse_repeats(command: click.Command, ctx: click.Context, words: list[str]) -> None:
    """Refuse two different values for a single-valued option. click would keep the last."""
    if ctx.resilient_parsing or sum(word.startswith("-") for word in words) < 2:
        return
    for option, values in _value_finder(command)(words):
        if len(set(values)) > 1:
            listed = " and ".join(map(str, dict.fromkeys(values)))
            raise QueryError(f"{max(option.opts, key=len)} takes one value, but got {listed}")


@cache
def _value_finder(
    command: click.Command,
) -> Callable[[list[str]], list[tuple[click.Option, list[object]]]]:
    """A function that parses a command's arguments to find repeated options.

    It returns each single-valued option, with all the values that the arguments give it.
    """
    single = {
        each.name: each
        for each in command.params
        if isinstance(each, click.Option) and not (each.multiple or each.is_flag or each.count)
    }
    params = [
        click.Option([each.name, *each.opts], multiple=True, nargs=each.nargs)
        if each.name and each.name in single
        else each
        for each in command.params
    ]
    lenient_command = click.Command(command.name, params=params)
    # Other mistakes are left for the real parse to report.
    ctx = click.Context(
        lenient_command,
        resilient_parsing=True,
        allow_interspersed_args=command.allow_interspersed_args,
    )
    parser = lenient_command.make_parser(ctx)

    def find(words: list[str]) -> list[tuple[click.Option, list[object]]]:
        values, _, _ = parser.parse_args(list(words))
        return [(single[name], values[name]) for name in values if name in single]

    return find


ERROR_STATUS = 2
INTERRUPTED_STATUS = 130


@click.group(
    cls=LazyGroup,
    modules={
        "ingest": "loading",
        "sources": "listings",
        "drop": "loading",
        "query": None,
        "summary": "questions",
        "analyze": "questions",
        "simulate": "questions",
        "check": "questions",
        "draft": "questions",
        "audit": "audit",
        "rules": "audit",
        "diff": "questions",
        "report": "questions",
        "sql": "questions",
        "batch": "batch",
    },
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="mddb")
@click.option(
    "--db",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False),
    help="The database. The default is $MDDB_DB, else ./mddb.sqlite.",
)
@click.pass_context
def mddb(ctx: click.Context, db: str | None) -> None:
    """Ask GCC's and LLVM's machine descriptions about latency, and audit them.

    \b
    Example:
      mddb ingest examples/gcc/tern
      mddb query bypass load alu
    """
    ctx.obj = ctx.with_resource(Database(db, progress=_progress))


def _progress() -> AbstractContextManager[Progress]:
    from mddb.cli.loading import reloading_progress

    return reloading_progress()


@mddb.group(
    cls=LazyGroup,
    modules={
        "bypass": "latency",
        "latency": "latency",
        "hazard": "questions",
        "cpus": "listings",
        "units": "listings",
        "tuning": "listings",
        "reservations": "listings",
        "itineraries": "listings",
        "instructions": "listings",
        "operands": "listings",
        "operand-types": "listings",
        "patterns": "listings",
    },
)
def query() -> None:
    """Ask about latencies, CPUs, classes, instructions and patterns.

    A term names classes or instructions. The first kind of name that matches wins:

    \b
      exact name            tern1_load, ADDWrr
      line of assembly      'lw r4,0(r1)', asm:ret
      glob                  'tern1_*', 'insn:*'
      attribute or flag     type=load, flag=MayLoad
      role                  load store alu shift mul div branch fload fadd fmul fdiv
      mnemonic              madd
      name without prefix   ld, for WriteLD
      type attribute value  load_4, for type=load_4
      word in a name        sqrt

    Write class:TERM or insn:TERM to get only classes or only instructions.

    \b
    Example:
      mddb query bypass load alu
    """


def main() -> None:
    """Run the command. This is the one place where errors become messages."""
    try:
        status = mddb.main(prog_name="mddb", standalone_mode=False)
    except MddbError as error:
        say(str(error) if isinstance(error, InputError) else f"mddb: {error}")
        status = ERROR_STATUS
    except click.ClickException as error:
        error.show()
        status = ERROR_STATUS
    except click.Abort:
        status = INTERRUPTED_STATUS
    except MemoryError as error:
        error.__traceback__ = error.__context__ = None  # free the memory that the frames hold
        say("mddb: out of memory")
        status = ERROR_STATUS
    except Exception:
        # This is a bug, so print the traceback. Avoid Python's usual exit status of 1, which mddb
        # uses to mean that there are findings.
        sys.excepthook(*sys.exc_info())
        status = ERROR_STATUS
    sys.exit(status)
