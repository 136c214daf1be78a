"""A write, a read or an operand cycle lands on the wrong operand, or on none.

LLVM gives a list's writes to the register defs in order, and its reads to the register uses. An
itinerary's operand cycles go to the operand slots, immediates included. Nothing checks the order,
so a list that was written for other operands silently gives each of them another's latency.

These are warnings:

- a load whose base update gets a longer latency than the loaded value, or gets the only write;
- two writes in the opposite order to the instruction's own `SchedRW` or to many other lists, or
  a write that is named for an address beside a base update that gets another;
- a def with no write, where the default latency is not that of the def before it;
- a result with latency 0, while a slower write lands on no def;
- a read advance on an address register that is elsewhere on values, or the reverse; on another
  use than in the instruction's own `SchedRW`; or past the last use while no use has an advance;
- an InstRW's only advance on a factor, and none on the accumulator;
- a read for integer registers on a floating-point one, or the reverse, unlike a twin instruction;
- a read for a use that the instruction lacks, so that a later use gets another read than in an
  instruction that the list fits;
- fewer reads than uses, in a target whose other lists have one for each;
- a variant whose predicate tests an operand past the last.

Weaker signs of the same slips are notes. So are all findings on operand cycles, lists that line up
only for llvm-mca, which counts immediates as uses, and the lists of a model that has itineraries
too, since the compiler prefers those. Implicit defs with no write are exempt. Many lists with one
kind of slip in one model or file are one finding, and so is one slip that several models repeat.

In GCC, a `type` list goes to the alternatives in order. An alternative whose type says load, but
which can only write memory, is a warning, and so is the reverse. So is a `=` on an operand that the
pattern only reads.

Faulty, for a load with `(outs GPR:$next, GPR:$value)`, where `$next` is the updated base:

    def : InstRW<[WriteLoad, WriteAddress], (instrs LDWpost)>;

Fine:

    def : InstRW<[WriteAddress, WriteLoad], (instrs LDWpost)>;
"""

from mddb.audit.rules.operand_misalignment import gcc, llvm

SEVERITY = "warning"
check_gcc, check_llvm = gcc.check_gcc, llvm.check_llvm
