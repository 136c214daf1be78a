"""A write, a read or an operand cycle applies to the wrong operand, or to no operand.

LLVM assigns a list's writes to the register defs in order, and its reads to the register uses. An
itinerary's operand cycles are assigned to all operands in order, immediates included. Nothing
checks the order, so a list written for other operands silently gives operands the wrong latencies.

These are warnings:

- A load's base update gets a longer latency than the loaded value, or gets the only write.
- Two writes are in the opposite order to the instruction's own `SchedRW`, or to many other lists.
- A write named for an address goes to another def, while the base update gets a different write.
- A def has no write, and the default latency differs from the latency of the previous def.
- A result has latency 0, while a slower write goes to no def.
- A read advance is on an address register, but other lists put it on values, or the reverse.
- A read advance is on a different use than in the instruction's own `SchedRW`.
- A read advance is past the last use, and no use has an advance.
- An InstRW's only advance is on a multiplicand instead of the accumulator.
- A read for integer registers is on a floating-point register, or the reverse, and a similar
  instruction has another read there.
- A list has a read for a use that the instruction lacks, so that later uses get the wrong reads.
- A list has fewer reads than uses, although the target's other lists have a read for each use.
- A variant's predicate tests an operand past the last.

Weaker signs of the same mistakes are notes, as are all findings on operand cycles. A list is also
a note if it fits only in llvm-mca, which counts immediates as uses, or if its model has itineraries
too, since the compiler prefers those. Implicit defs with no write are exempt. Findings are merged
if one model or file has many of the same kind, or if several models repeat the same mistake.

In GCC, the values of a `type` list go to the alternatives in order. An alternative is a warning if
its type says load but it can only store, or the reverse. A `=` constraint on an operand that the
pattern only reads is also a warning.

Faulty, for a load with `(outs GPR:$next, GPR:$value)`, where `$next` is the updated base:

    def : InstRW<[WriteLoad, WriteAddress], (instrs LDWpost)>;

Fine:

    def : InstRW<[WriteAddress, WriteLoad], (instrs LDWpost)>;
"""

from mddb.audit.rules.operand_misalignment import gcc, llvm

SEVERITY = "warning"
check_gcc, check_llvm = gcc.check_gcc, llvm.check_llvm
