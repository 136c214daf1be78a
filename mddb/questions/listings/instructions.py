"""``query instructions``."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from mddb.answer import Answer
from mddb.catalog.caveats import listing
from mddb.catalog.reader import Reader
from mddb.catalog.scope import Scope
from mddb.catalog.sources import Source
from mddb.errors import QueryError
from mddb.names import near
from mddb.questions.listings.selection import Selection, select_instructions
from mddb.timing.gcc.model import solver

Attributes = dict[str, list[str | int] | None]


@dataclass(frozen=True, kw_only=True)
class InstructionRow:
    """An LLVM instruction, or one alternative of a ``define_insn``.

    ``attrs`` maps each GCC attribute to its possible values, or to None where C computes a number.
    """

    source: str
    name: str
    alternative: int | None
    asm: str | None
    mnemonics: list[str]
    attrs: Attributes | None
    condition: str | None
    opcode: int | None
    operands: int | None
    defs: int | None
    size: int | None
    flags: list[str] | None
    tsflags: int | None
    implicit_uses: list[str] | None
    implicit_defs: list[str] | None
    operand_table: str | None
    where: str


def instructions(
    scope: Scope, term: str | None = None, flags: Sequence[str] = ()
) -> Answer[InstructionRow]:
    notes: list[str] = []
    wanted = _known_flags(scope, flags)
    rows = [
        row
        for source, selection in select_instructions(scope, term, notes).items()
        if source.compiler == "llvm" or not wanted
        for row in _rows(scope, source, selection)
        if wanted.issubset(row.flags or ())
    ]
    return listing(scope, InstructionRow, rows, notes)


def _known_flags(scope: Scope, flags: Sequence[str]) -> set[str]:
    """The flags as the sources spell them."""
    if not flags:
        return set()
    known = {
        name.lower(): name
        for source in scope.sources
        for name in scope.db.column("listings/flags", source=source.id)
    }
    for flag in flags:
        if flag.lower() not in known:
            raise QueryError(f"no instruction has the flag {flag}{near(flag, known.values())}")
    return {known[flag.lower()] for flag in flags}


def _rows(scope: Scope, source: Source, selection: Selection) -> Iterator[InstructionRow]:
    gcc = source.compiler == "gcc"
    models = (
        [cpu_group.model.name for cpu_group in scope.cpu_groups(source) if cpu_group.model]
        if scope.cpus
        else []
    )
    rows = scope.db.rows("listings/instructions", ids=json.dumps([*selection]))
    if gcc:
        solver(scope.db, source.id).load(row[1] for row in rows)
    for row in rows:
        key, alternative_id, number, name, asm, condition, opcode, operands, defs, size = row[:10]
        tsflags, operand_table, where, mnemonics, flags, uses, implicit_defs = row[10:]
        if (numbers := selection[key]) is not None and number not in numbers:
            continue
        yield InstructionRow(
            source=source.name,
            name=name,
            alternative=number if gcc else None,
            asm=asm,
            mnemonics=json.loads(mnemonics),
            attrs=_attributes(scope.db, source, alternative_id, models) if gcc else None,
            condition=condition,
            opcode=opcode,
            operands=operands,
            defs=defs,
            size=size,
            flags=flags and json.loads(flags),
            tsflags=tsflags and int(tsflags, 16),
            implicit_uses=uses and json.loads(uses),
            implicit_defs=implicit_defs and json.loads(implicit_defs),
            operand_table=operand_table,
            where=where,
        )


def _attributes(db: Reader, source: Source, alternative_id: int, models: list[str]) -> Attributes:
    """The values that are possible on any of the models; with none, on any at all."""
    on = partial(solver(db, source.id).attributes, alternative_id)
    first, *others = map(on, models) if models else [on(None)]
    for other in others:
        first = {
            name: None if values is None or more is None else list(dict.fromkeys(values + more))
            for name, values in first.items()
            for more in [other[name]]
        }
    return first
