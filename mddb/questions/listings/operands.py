"""``query operands``."""

import json
from dataclasses import dataclass

from mddb.answer import Answer
from mddb.catalog.caveats import listing
from mddb.catalog.scope import Scope
from mddb.questions.listings.selection import select_instructions


@dataclass(frozen=True, kw_only=True)
class OperandRow:
    source: str
    instruction: str
    index: int
    name: str | None
    role: str | None
    type: str | None
    reg_class: str | None
    predicate: str | None
    constraint: str | None
    tied_to: int | None
    flags: list[str]
    where: str


def operands(scope: Scope, term: str) -> Answer[OperandRow]:
    notes: list[str] = []
    rows = []
    for source, selection in select_instructions(scope, term, notes).items():
        for row in scope.db.rows("listings/operands", ids=json.dumps([*selection])):
            insn, index, name, role, type_, reg_class, predicate, constraint, tied_to = row[:9]
            rows.append(
                OperandRow(
                    source=source.name,
                    instruction=insn,
                    index=index,
                    name=name,
                    role=role,
                    type=type_,
                    reg_class=reg_class,
                    predicate=predicate,
                    constraint=constraint,
                    tied_to=tied_to,
                    flags=json.loads(row[9]),
                    where=row[10],
                )
            )
    return listing(scope, OperandRow, rows, notes)
