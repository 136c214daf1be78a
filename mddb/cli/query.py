"""The ``query`` group."""

import click

from mddb.cli.group import LazyGroup


@click.group(
    cls=LazyGroup,
    modules={
        "bypass": "latency",
        "latency": "latency",
        "hazard": "pipeline",
        "cpus": "listings",
        "units": "listings",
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

    A term names classes or instructions. The first of these that matches wins:

    \b
      exact name            tern1_load, ADDWrr
      line of assembly      'lw r4,0(r1)', asm:ret
      glob                  'tern1_*', 'insn:*'
      attribute or flag     type=load, flag=MayLoad
      role                  load store alu shift mul div branch fload fadd fmul fdiv
      mnemonic              madd
      name without prefix   ld, for WriteLD
      value of type         load_4
      word in a name        sqrt

    Write class:TERM or insn:TERM to get only classes or only instructions.

    \b
    Example:
      mddb query bypass load alu
    """
