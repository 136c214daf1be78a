"""``analyze``."""

from functools import partial

import click

from mddb.cli.options import assume_option, explain_option, scope_options
from mddb.cli.rows import Reply, RowsCommand
from mddb.database import Database


@click.command(cls=RowsCommand)
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
@scope_options
@click.option("--function", metavar="NAME", help="Look at this function only.")
@click.option("--loops", is_flag=True, help="Give one row for each loop, not for each line.")
@click.option("--as-loop", is_flag=True, help="Treat input that has no loop as a loop body.")
@click.option("--mc", metavar="PROGRAM", help="The llvm-mc that decodes for LLVM.")
@assume_option
@explain_option
@click.option("--all", "every", is_flag=True, help="Show every line and input, not just loops.")
def analyze(
    db: Database,
    file: str,
    source: str | None,
    cpu: tuple[str, ...],
    function: str | None,
    loops: bool,
    as_loop: bool,
    mc: str | None,
    assume: tuple[str, ...],
    explain: bool,
    every: bool,
) -> Reply:
    """Explain the loops in FILE, line by line, on one CPU.

    FILE is a compiler's output, a disassembly from objdump, gdb or perf annotate, or a fragment;
    - is standard input. GCC's -dp and -dP notes make the answer sharper.

    \b
    Example:
      mddb analyze examples/hash.s --cpu tern1
    """
    answer = db.analyze(
        file,
        source=source,
        cpu=cpu,
        function=function,
        loops=loops,
        as_loop=as_loop,
        mc=mc,
        assume=assume,
        explain=explain,
    )

    def table(_: object) -> str:
        from mddb.cli.tables.analyze import analysis_table, loops_table

        show = loops_table if loops else partial(analysis_table, answer.lines, every=every)
        return show(answer.loops)

    return Reply(answer, table)
