"""The commands that list what is stored."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click

from mddb.answer import Pages, joined
from mddb.cli.rows import Reply, RowsCommand, scope_options
from mddb.cli.tables import listings as tables
from mddb.database import Database, pages
from mddb.terms.term import asks_for_a_list

Cpus = tuple[str, ...]
Table = Callable[[Sequence[Any]], str]

_term = click.argument("term", required=False)
_all = click.option(
    "--all",
    "every",
    is_flag=True,
    help="Show every row, even past one screen, including those that the CPU lacks.",
)
_unit = click.option("--unit", metavar="UNIT", help="Show only the rows that can use this unit.")


@click.command(cls=RowsCommand)
@click.pass_obj
def sources(db: Database) -> Reply:
    """List the ingested descriptions.

    \b
    Example:
      mddb sources
    """
    return Reply(db.sources(), tables.sources)


@click.command(cls=RowsCommand)
@_term
@scope_options
def cpus(db: Database, **options: Any) -> Reply:
    """CPUs, and the models that schedule them.

    \b
    Example:
      mddb query cpus --source gcc/tern
    """
    return Reply(db.cpus(**options), tables.cpus)


@click.command(cls=RowsCommand)
@_term
@scope_options
def units(db: Database, **options: Any) -> Reply:
    """Functional units and processor resources.

    \b
    Example:
      mddb query units --cpu tern2
    """
    return Reply(db.units(**options), tables.units)


@click.command(cls=RowsCommand)
@click.argument("term", metavar="[FIELD]", required=False)
@scope_options
def tuning(db: Database, **options: Any) -> Reply:
    """The fields of GCC's tuning structs, and its tuning flags.

    \b
    Example:
      mddb query tuning 'issue*' --cpu neoverse-n1
    """
    return Reply(db.tuning(**options), tables.tuning)


@click.command(cls=RowsCommand)
@_term
@scope_options
@_unit
@_all
def reservations(db: Database, **options: Any) -> Reply:
    """GCC's reservations and LLVM's writes.

    \b
    Example:
      mddb query reservations load --cpu tern1
    """
    from mddb.questions.listings.classes import reservations

    return _listing(db, reservations, tables.reservations, **options)


@click.command(cls=RowsCommand)
@_term
@scope_options
@_unit
@_all
def itineraries(db: Database, **options: Any) -> Reply:
    """LLVM's itinerary entries. If TERM is an instruction, show the entry of its class.

    \b
    Example:
      mddb query itineraries --cpu tern1
    """
    from mddb.questions.listings.classes import itineraries

    return _listing(db, itineraries, tables.itineraries, **options)


@click.command(cls=RowsCommand)
@_term
@scope_options
@click.option(
    "--flag", "flags", metavar="FLAG", multiple=True, help="An MCID flag. May be repeated."
)
@_all
def instructions(
    db: Database,
    term: str | None,
    source: str | None,
    cpu: Cpus,
    flags: tuple[str, ...],
    every: bool,
) -> Reply:
    """LLVM instructions, and alternatives of GCC insns.

    If TERM is a class, list its instructions.

    \b
    Example:
      mddb query instructions class:tern1_load
    """
    from mddb.questions.listings.instructions import instructions

    answer = pages(db, source, cpu, instructions, term, flags)
    table = partial(tables.instructions, term=term, every=every)
    if _is_lookup(term, cpu, every):
        return Reply(joined(answer), partial(table, brief=True))
    return Reply(answer, table)


@click.command(cls=RowsCommand)
@click.argument("term")
@scope_options
@_all
def operands(db: Database, **options: Any) -> Reply:
    """The operands of instructions. LLVM's compound operands are split into their parts.

    \b
    Example:
      mddb query operands mul
    """
    from mddb.questions.listings.instructions import operands

    return _listing(db, operands, tables.operands, **options)


@click.command("operand-types", cls=RowsCommand)
@_term
@scope_options
@click.option(
    "--type",
    metavar="TYPE",
    help="Show only this LLVM value type, GCC register class, or kind of constraint (memory).",
)
def operand_types(db: Database, **options: Any) -> Reply:
    """LLVM's operand types and register classes; GCC's predicates and constraints.

    \b
    Example:
      mddb query operand-types --source gcc/tern
    """
    return Reply(db.operand_types(**options), tables.operand_types)


@click.command(cls=RowsCommand)
@_term
@scope_options
@click.option(
    "--kind",
    metavar="KIND",
    help="define_insn, define_expand, define_split, define_peephole or define_peephole2;"
    " instruction, pat, fragment, complex or template.",
)
@click.option(
    "--op", metavar="OPERATOR", help="An RTL code or DAG operator. PatFrags are searched too."
)
@click.option("--type", "type_", metavar="TYPE", help="A mode or value type.")
@_all
def patterns(db: Database, **options: Any) -> Reply:
    """Patterns, with iterators and multiclasses expanded.

    TERM is the name of a pattern, or of an instruction that a pattern selects.

    \b
    Example:
      mddb query patterns --op plus --type SI
    """
    from mddb.questions.listings.instructions import patterns

    return _listing(db, patterns, tables.patterns, **options)


def _is_lookup(term: str | None, cpu: Cpus, every: bool) -> bool:
    """Whether to limit the answer to one screen.

    That is done without ``--all``, when a CPU is given and the term is not a glob or an attribute.
    """
    return bool(term and cpu and not asks_for_a_list(term) and not every)


def _listing(
    db: Database,
    listing: Callable[..., Pages[Any]],
    table: Table,
    source: str | None,
    cpu: Cpus,
    every: bool,
    **arguments: Any,
) -> Reply:
    """The reply of a listing command: every page, or one screen if `_is_lookup` says so."""
    answer = pages(db, source, cpu, partial(listing, **arguments))
    if _is_lookup(arguments["term"], cpu, every):
        return Reply(joined(answer), partial(tables.one_screen, draw=table))
    return Reply(answer, table)
