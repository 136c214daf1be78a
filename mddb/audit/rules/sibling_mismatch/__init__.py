"""An InstRW skips one of several like instructions, or part of its regex matches nothing.

A family is the instructions with one `SchedRW`, or those of them with one mnemonic. If a model
gives at least two thirds of them the same numbers by `InstRW`, and the rest have no `InstRW`, LLVM
schedules the rest with their own `SchedRW`. Usually an expression is too narrow, or an instruction
was added later. It is a warning if the latency differs from that of a sibling with the same
mnemonic and kinds of operand, the CPU has both, and other models treat them alike. Otherwise it
is a note. Exempt are pseudo-instructions, and an own `SchedRW` that comes to the same numbers.

tblgen refuses an `instregex` that matches nothing, which is an error here too, but accepts one
with a dead or repeated branch. That is a warning if one small edit, which is then offered, or the
lack of a `$` would make the branch match an instruction that has no `InstRW`. The other dead
branches make one note: expressions are often written too wide on purpose.

More than six left-out families on one model are one finding.

Faulty, where `ADDrr`, `ANDrr` and `XORrr` exist:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XRO)rr$")>;

Fine:

    def : InstRW<[WriteFast], (instregex "^(ADD|AND|XOR)rr$")>;
"""

from mddb.audit.finding import Check
from mddb.audit.rules.sibling_mismatch import families, regexes

SEVERITY = "warning"
CHECKS = [Check("llvm", regexes.check), Check("llvm", families.check)]
