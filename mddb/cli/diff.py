"""``diff``."""

from functools import partial

import click

from mddb.cli.options import all_option, complete_source
from mddb.cli.rows import Reply, RowsCommand
from mddb.cli.tables.diff import as_review, as_text
from mddb.database import Database

_CHANGES_STATUS = 1


@click.command(cls=RowsCommand)
@click.argument("old", shell_complete=complete_source)
@click.argument("new", shell_complete=complete_source)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if there are changes.")
@all_option
@click.pass_obj
def diff(db: Database, old: str, new: str, exit_code: bool, every: bool) -> Reply:
    """Compare two revisions, two CPUs or two compilers, by meaning.

    Each side is SOURCE or SOURCE:CPU. GCC and LLVM are compared by mnemonic and kinds of operand.

    \b
    Examples:
      mddb diff gcc/tern:tern1 gcc/tern:tern2
      mddb diff gcc/tern:tern2 llvm/Tern:tern2
    """
    changes = db.diff(old, new)
    review = partial(as_review, sides=(old, new), every=every)
    status = _CHANGES_STATUS if exit_code and changes else 0
    return Reply(
        changes, partial(as_text, sides=(old, new), every=every), {"markdown": review}, status
    )
