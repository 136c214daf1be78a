"""The commands that analyse, compare and report, such as ``analyze``, ``check`` and ``diff``.

Each passes its ``options`` to the `Database` method of the same name.
"""

import gc
from functools import partial
from typing import Any

import click

from mddb.answer import Answer
from mddb.cli.formats import cell
from mddb.cli.rows import (
    Reply,
    RowsCommand,
    all_option,
    allow_stale_option,
    assume_option,
    complete_source,
    explain_option,
    patch_reply,
    scope_options,
    source_option,
    wants_patch,
    wants_table,
)
from mddb.cli.terminal import say
from mddb.database import Database, sql_pages
from mddb.limits import collector_paused
from mddb.names import counted

_FOUND_STATUS = 1
# click does not check that the file is readable, since the readers report that themselves.
_INPUT = click.Path(allow_dash=True, readable=False)

_mc_option = click.option("--mc", metavar="PROGRAM", help="The llvm-mc that decodes for LLVM.")
_sheet_option = click.option(
    "--sheet", metavar="NAME", help="The sheet of a workbook, or the architecture of uops.info."
)


@click.command(cls=RowsCommand)
@click.argument("file", type=_INPUT)
@scope_options
@click.option("--function", metavar="NAME", help="Look at this function only.")
@click.option("--loops", is_flag=True, help="Print a row for each loop, not for each line.")
@click.option("--as-loop", is_flag=True, help="Treat input that has no loop as a loop body.")
@_mc_option
@assume_option
@explain_option
@click.option("--all", "every", is_flag=True, help="Show every line and input, not just loops.")
def analyze(db: Database, file: str, every: bool, **options: Any) -> Reply:
    """Explain the loops in FILE, line by line, on one CPU.

    FILE is a compiler's output, a disassembly from objdump, gdb or perf annotate, or a fragment;
    - is standard input. GCC's -dp and -dP annotations make the answer more precise.

    \b
    Example:
      mddb analyze examples/hash.s --cpu tern1
    """
    innermost = wants_table() and not (every or options["loops"])
    with collector_paused():
        answer = db.analyze(file, innermost=innermost, **options)
        gc.freeze()  # Keep the garbage collector from scanning all the rows.

    def table(_: object) -> str:
        from mddb.cli.tables.analyze import analysis_table, loops_table

        return loops_table(answer.loops) if options["loops"] else analysis_table(answer, every)

    return Reply(answer, table)


@click.command(cls=RowsCommand, more_formats=("gcc", "patch"))
@click.argument("table", metavar="REFERENCE", type=_INPUT)
@scope_options
@click.option(
    "--tolerance",
    metavar="CYCLES",
    type=float,
    help="The largest difference to accept. The default is 0, except for measured tables.",
)
@_mc_option
@assume_option
@_sheet_option
@click.option(
    "--unit",
    "units",
    metavar="NAME=UNITS",
    multiple=True,
    help="The model's units that the table calls NAME, as in I=alu0,alu1. May be repeated.",
)
@click.option("--baseline", type=click.Path(), help="Accept the differences that this file lists.")
@click.option(
    "--write-baseline",
    type=click.Path(),
    help="Write all differences to this baseline, and exit with 0.",
)
@click.option("--unmatched", is_flag=True, help="List the rows that are not compared, and why.")
@click.option("--all", "every", is_flag=True, help="List every row that does not agree.")
def check(db: Database, unmatched: bool, every: bool, **options: Any) -> Reply:
    """Compare a CPU's model with REFERENCE, and exit with 1 unless every figure agrees.

    REFERENCE is another model, as SOURCE:CPU, or a table: CSV, Markdown, xlsx, ods, uops.info's
    XML, or the YAML of WINIC, OSACA or llvm-exegesis. - is standard input.

    \b
    Example:
      mddb check examples/tern1.csv --cpu tern1 --source gcc --tolerance 1
    """
    from mddb.cli.tables.check import as_diagnostics, check_table, unmatched_table

    if wants_patch():
        if any([options.pop("baseline"), options.pop("write_baseline")]):
            raise click.UsageError("--format patch mends every difference, so it takes no baseline")
        patch = db.check_patch(**options)
        return patch_reply(patch, 0 if patch.comparison.passed else _FOUND_STATUS)
    rows = db.check(**options)
    return Reply(
        rows,
        lambda _: unmatched_table(rows) if unmatched else check_table(rows, every),
        {"gcc": lambda _: as_diagnostics(db, rows)},
        0 if rows.passed or options["write_baseline"] else _FOUND_STATUS,
    )


@click.command(cls=RowsCommand)
@click.argument("table", metavar="REFERENCE", type=_INPUT)
@source_option
@click.option("--name", metavar="TUNE", required=True, help="The new core, as -mtune will name it.")
@_sheet_option
@click.option("--no-trial", is_flag=True, help="Do not audit the draft in a copy of the port.")
@click.pass_obj
def draft(db: Database, /, table: str, no_trial: bool, **options: Any) -> Reply:
    """Print a GCC pipeline description for a new core of the port that --source names.

    REFERENCE is another model, as SOURCE:CPU, or a table that `check` reads.

    \b
    Example:
      mddb draft examples/tern1.csv --source gcc/tern --name tern3
    """
    drafted = db.draft(table, trial=not no_trial, **options)
    return Reply(drafted, lambda _: drafted.text)


@click.command(cls=RowsCommand)
@click.argument("old", shell_complete=complete_source)
@click.argument("new", shell_complete=complete_source)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if there are changes.")
@all_option
@click.pass_obj
def diff(db: Database, old: str, new: str, exit_code: bool, every: bool) -> Reply:
    """Compare two revisions, two CPUs or two compilers, by meaning and not by text.

    Each side is SOURCE or SOURCE:CPU. GCC and LLVM are compared by mnemonic and kinds of operand.

    \b
    Examples:
      mddb diff gcc/tern:tern1 gcc/tern:tern2
      mddb diff gcc/tern:tern2 llvm/Tern:tern2
    """
    from mddb.cli.tables.diff import as_review, as_text

    changes = db.diff(old, new)
    review = partial(as_review, sides=(old, new), every=every)
    status = _FOUND_STATUS if exit_code and changes else 0
    return Reply(
        changes, partial(as_text, sides=(old, new), every=every), {"markdown": review}, status
    )


@click.command(cls=RowsCommand)
@click.argument("first")
@click.argument("second")
@scope_options
@assume_option
@explain_option
@all_option
def hazard(db: Database, first: str, second: str, every: bool, **options: Any) -> Reply:
    """Cycles until SECOND can issue after FIRST, and the units that delay it.

    FIRST issues on an idle machine, and SECOND does not need its result.
    A delay of 0 means that both issue in the same cycle.

    \b
    Example:
      mddb query hazard div mul --cpu tern1 --explain
    """
    from mddb.cli.tables.pipeline import hazard_table
    from mddb.terms.term import asks_for_a_list

    answer = db.hazard(first, second, all=every, **options)
    return Reply(answer, partial(hazard_table, lists=asks_for_a_list(first, second), every=every))


@click.command(cls=RowsCommand)
@click.argument("terms", metavar="TERM...", nargs=-1, required=True)
@scope_options
@click.option("--chain", is_flag=True, help="Make each instruction depend on the previous one.")
@click.option(
    "--repeat",
    metavar="N",
    type=int,
    default=1,
    help="Run the sequence N times, up to 10,000 instructions in all.",
)
@assume_option
@click.option("--all", "every", is_flag=True, help="List and draw every instruction.")
def simulate(db: Database, terms: tuple[str, ...], every: bool, **options: Any) -> Reply:
    """Issue a sequence on one CPU, and draw the pipeline.

    Instructions issue in order, each as early as the model allows.

    \b
    Examples:
      mddb simulate load mul div div --source gcc/tern --cpu tern2
      mddb simulate tern1_mul --chain --repeat 4
    """
    from mddb.cli.tables.pipeline import simulation_table

    answer = db.simulate(*terms, **options)
    return Reply(answer, partial(simulation_table, every=every))


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    type=click.Path(readable=False),
    help="The HTML file to write.",
)
@scope_options
@allow_stale_option
def report(db: Database, **options: Any) -> None:
    """Write one HTML page for browsing models offline.

    For each CPU it has a latency heat map, diagrams of unit usage, a searchable table of
    instructions, and the audit's findings.

    \b
    Example:
      mddb report --source gcc/tern --output tern.html
    """
    written = db.report(**options)
    for note in written.notes:
        say(note)
    say(f"wrote {written.path}: {counted(written.cpus, 'CPU')}, {written.size / 1000:,.0f} kB")


@click.command(cls=RowsCommand)
@click.argument("terms", metavar="[TERM]...", nargs=-1)
@scope_options
@click.option(
    "--throughput", is_flag=True, help="Show reciprocal throughputs in the table, not latencies."
)
def summary(db: Database, terms: tuple[str, ...], throughput: bool, **options: Any) -> Reply:
    """Latencies of the roles, or of each TERM, on each CPU.

    The roles are load, store, alu, shift, mul, div, branch, fload, fadd, fmul and fdiv. A dash
    marks a CPU that has no class for a term. 'type=*' gives a line for each value of the GCC
    attribute, with the number of insns that have that value but get no reservation.

    \b
    Examples:
      mddb summary
      mddb summary type=mul type=fdiv --source tern
      mddb summary 'type=*' --cpu tern1
    """
    from mddb.cli.tables.summary import summary_table

    answer = db.summary(*terms, **options)
    return Reply(answer, partial(summary_table, throughput=throughput))


@click.command(cls=RowsCommand)
@click.argument("statement", metavar="[SQL]", required=False)
@click.option(
    "--file",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Read the statement from a file; - is standard input.",
)
@click.option(
    "--param",
    "parameters",
    metavar="NAME=VALUE",
    multiple=True,
    help="Bind :NAME to VALUE, as an integer if VALUE is one. May be repeated.",
)
@click.pass_obj
def sql(
    db: Database, statement: str | None, file: str | None, parameters: tuple[str, ...]
) -> Reply:
    """Run a read-only SQL statement.

    \b
    Example:
      mddb sql "SELECT name, kind FROM class WHERE name GLOB :glob" --param 'glob=tern1_*'
    """
    if (statement is None) == (file is None):
        raise click.UsageError("give either SQL or --file")
    if file:
        from mddb.ingest.text import checked_text, read_input

        path, data = read_input(file)
        statement = checked_text(data, path)
    bound: dict[str, str | int] = {}
    for name, value in map(_parameter, parameters):
        if bound.setdefault(name, value) != value:
            raise click.UsageError(f"--param binds {name} to both {bound[name]} and {value}")
    return Reply(sql_pages(db, statement or "", bound), _sql_table)


def _parameter(text: str) -> tuple[str, str | int]:
    name, equals, value = text.partition("=")
    if not equals:
        raise click.UsageError(f"--param takes NAME=VALUE, not {text}")
    # Convert only if nothing is lost, so that a CPU called 0400 stays text.
    is_number = value.removeprefix("-").isdecimal() and len(value) < 19 and str(int(value)) == value
    return name.removeprefix(":"), int(value) if is_number else value


def _sql_table(answer: Answer[dict[str, Any]]) -> str:
    from mddb.cli.tables.table import table

    lines = (
        {
            key: value if type(value) is int else "NULL" if value is None else cell(value)
            for key, value in row.items()
        }
        for row in answer
    )
    return table(lines, caption=())
