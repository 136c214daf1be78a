"""A bypass or read advance that can never apply.

The compiler accepts it and uses the producer's full latency for the pairs that it was meant for.

- GCC: all the producers or all the consumers of a `define_bypass` are never chosen, or no CPU has
  both ends. Bypasses with the same dead end are one finding. A single name that shares no CPU
  with the other end, in a list that otherwise works, is a note, since a glob may have caught it.
- LLVM machine models: `ValidWrites` lists a write that the model resolves to another, by an
  alias, a variant or a sequence. LLVM compares only the last resolved write with the list. Or it
  lists a write that no instruction uses, which up to LLVM 18 stands for every write. An advance
  whose read, or all of whose writes, no instruction has on the model is a note.
- LLVM itineraries: a bypass is only on operands that are written, or only on those that are read.

An advance of 0 cycles is exempt: models declare those just to be complete.

Faulty, where `big_alu` and `small_store` test different CPUs:

    (define_bypass 1 "big_alu" "small_store")

Fine:

    (define_bypass 1 "big_alu,small_alu" "big_store,small_store")
"""

from mddb.audit.finding import Check
from mddb.audit.rules.dead_bypass import gcc, llvm

SEVERITY = "warning"
CHECKS = [Check("gcc", gcc.check, on_partial=True), Check("llvm", llvm.check)]
