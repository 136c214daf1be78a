"""``check``."""

import click

from mddb.cli.options import assume_option, scope_options
from mddb.cli.rows import Reply, RowsCommand
from mddb.database import Database

_DISAGREES_STATUS = 1


@click.command(cls=RowsCommand, more_formats=("gcc",))
@click.argument("table", type=click.Path(allow_dash=True, readable=False))
@scope_options
@click.option(
    "--tolerance",
    metavar="CYCLES",
    type=float,
    help="How far a figure may be off. The default is 0, except for measurements.",
)
@click.option("--mc", metavar="PROGRAM", help="The llvm-mc that decodes for LLVM.")
@assume_option
@click.option("--unmatched", is_flag=True, help="List the rows that are not matched, and why.")
@click.option("--all", "every", is_flag=True, help="List every row that does not fully agree.")
def check(
    db: Database,
    table: str,
    source: str | None,
    cpu: tuple[str, ...],
    tolerance: float | None,
    mc: str | None,
    assume: tuple[str, ...],
    unmatched: bool,
    every: bool,
) -> Reply:
    """Hold a CPU's model against TABLE, and exit with 1 unless every figure agrees.

    TABLE is a CSV file with the columns instruction, latency, and optionally throughput or
    per_cycle, and consumer; one of OSACA's YAML files; or llvm-exegesis's results. - is standard
    input.

    \b
    Example:
      mddb check examples/tern1.csv --cpu tern1 --source gcc --tolerance 1
    """
    from mddb.cli.tables.check import as_diagnostics, check_table, unmatched_table

    rows = db.check(table, source=source, cpu=cpu, tolerance=tolerance, mc=mc, assume=assume)
    return Reply(
        rows,
        lambda _: unmatched_table(rows) if unmatched else check_table(rows, every),
        {"gcc": lambda _: as_diagnostics(db, rows)},
        _DISAGREES_STATUS * any(row.verdict != "same" for row in rows),
    )
