"""The ``query bypass`` and ``query latency`` commands."""

from functools import partial
from typing import Any

import click

from mddb.cli.rows import (
    Reply,
    RowsCommand,
    all_option,
    assume_option,
    explain_option,
    scope_options,
    wants_table,
)
from mddb.cli.tables.latency import latency_table, pair_table
from mddb.database import Database, pages


@click.command(cls=RowsCommand)
@click.argument("producer")
@click.argument("consumer")
@scope_options
@assume_option
@explain_option
@all_option
def bypass(db: Database, producer: str, consumer: str, every: bool, **options: Any) -> Reply:
    """Forwarding rules from PRODUCER to CONSUMER.

    These are GCC's bypasses, and LLVM's itinerary bypasses and read advances, in the order that the
    compiler tests them. The table also gives the latency of a pair that has no rule.

    \b
    Example:
      mddb query bypass load alu --cpu tern1
    """
    answer = db.bypass(producer, consumer, unbypassed=wants_table(), all=every, **options)
    return Reply(
        answer,
        partial(pair_table, terms=(producer, consumer), every=every, by_cpu=bool(options["cpu"])),
    )


@click.command(cls=RowsCommand)
@click.argument("producer")
@click.argument("consumer", required=False)
@scope_options
@click.option(
    "--def", "def_", metavar="OPERAND", help="The producer's def: a name, an index or a register."
)
@click.option(
    "--use", metavar="OPERAND", help="The consumer's use: a name, an index or a register."
)
@assume_option
@explain_option
@all_option
def latency(
    db: Database,
    producer: str,
    consumer: str | None,
    source: str | None,
    cpu: tuple[str, ...],
    def_: str | None,
    use: str | None,
    assume: tuple[str, ...],
    explain: bool,
    every: bool,
) -> Reply:
    """Cycles from PRODUCER to CONSUMER, or the latency and throughput of PRODUCER alone.

    If the answer depends on conditions, they are listed in the order that the compiler tests them.
    The first that holds applies.

    \b
    Examples:
      mddb query latency load alu --cpu tern1 --explain
      mddb query latency mul --cpu tern2
    """
    if consumer is None:
        if def_ is not None or use is not None:
            raise click.UsageError("--def and --use need a CONSUMER")
        from mddb.questions.latency import latency

        table = wants_table()
        answer = pages(
            db, source, cpu, latency, producer, assume, explain, table, every or not table
        )
        return Reply(answer, partial(latency_table, term=producer, every=every, by_cpu=bool(cpu)))
    pairs = db.pair_latency(
        producer,
        consumer,
        source=source,
        cpu=cpu,
        def_=def_,
        use=use,
        assume=assume,
        explain=explain,
        all=every,
    )
    return Reply(
        pairs, partial(pair_table, terms=(producer, consumer), every=every, by_cpu=bool(cpu))
    )
