"""``report``."""

import click

from mddb.cli.options import scope_options
from mddb.cli.terminal import say
from mddb.database import Database
from mddb.names import counted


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
def report(db: Database, output: str, source: str | None, cpu: tuple[str, ...]) -> None:
    """Write one HTML page for browsing models offline.

    For each CPU it has a latency heat map, diagrams of unit usage, a searchable table of
    instructions, and the audit's findings.

    \b
    Example:
      mddb report --source gcc/tern --output tern.html
    """
    written = db.report(output, source=source, cpu=cpu)
    for note in written.notes:
        say(note)
    say(f"wrote {written.path}: {counted(written.cpus, 'CPU')}, {written.size / 1000:,.0f} kB")
