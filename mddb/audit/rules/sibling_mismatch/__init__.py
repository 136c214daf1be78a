"""An InstRW skips one of several like instructions, or part of its regex matches nothing.

A family is the instructions with one `SchedRW`, or those of them with one mnemonic. If a model
gives at least two thirds of them the same numbers by `InstRW`, and the rest have no `InstRW`, LLVM
schedules the rest with their own `SchedRW`. Usually an expression is too narrow, or an instruction
was added later. It is a warning if the latency differs from that of a sibling with the same
mnemonic, number of operands and features, and other models treat the family alike. Otherwise it is
a note. Exempt are pseudo-instructions, and an own `SchedRW` that comes to the same numbers.

tblgen refuses an `instregex` that matches nothing, which is an error here too, but accepts one
with a dead branch. That is a warning if one small edit would make the branch match an instruction
that has no `InstRW`. Otherwise it is a note: expressions are often written too wide on purpose.

More than six left-out families, or six notes on branches, on one model are one finding.

Faulty, where `ADDrr`, `ANDrr` and `XORrr` exist:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XRO)rr$")>;

Fine:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XOR)rr$")>;
"""

from collections.abc import Iterator

from mddb.audit.finding import Check, Finding
from mddb.audit.rules.sibling_mismatch.families import left_out
from mddb.audit.rules.sibling_mismatch.regexes import dead_branches
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source

SEVERITY = "warning"


def check(db: Reader, source: Source) -> Iterator[Finding]:
    branches = list(dead_branches(db, source.id))
    explained = {
        (model, related.name)
        for each in branches
        for model in each.models
        for related in each.related
    }
    yield from branches
    yield from left_out(db, source.id, explained)


CHECKS = [Check("llvm", check)]
