"""A CPU has an instruction, and its model has no numbers for it.

GCC gives such an insn latency 0 and no units, so its consumers are scheduled right behind it. A
port that asserts `insn_has_dfa_reservation_p` crashes instead. LLVM falls back on the default
latency and charges no resource, and llvm-mca refuses the instruction.

For GCC, one finding covers the insns that lack a reservation for the same attribute values on the
same CPUs. The gap may exist only in some cases, such as with an operand in memory. For LLVM, one
finding covers the instructions that share a write or an itinerary class.

An instruction or alternative is exempt if the CPU's features rule it out. If the features do not
decide whether the CPU has it, the finding is a note. In GCC, an insn with no condition is assumed
to exist on every CPU, and a type that no model covers on some CPU. In a port with the assertion,
every gap is a warning, since -mtune does not limit which insns are generated.

A finding is also a note if the port's C may rule the case out, or if the instructions print no
code. A missing itinerary entry is a note if the CPU may lack the class. The signs are that another
model omits the class too, or that features rule out other instructions of the class.

Also exempt are types such as `multi` and `unknown`; insns that are always split; empty models;
ports whose reservations test only numbers or C; LLVM's pseudo-instructions; and instructions with
`hasNoSchedulingInfo`.

Faulty, since nothing matches a divide from memory:

    (define_insn_reservation "div" 20
      (and (eq_attr "type" "div") (eq_attr "memory" "none")) "divider*20")

Fine:

    (define_insn_reservation "div" 20
      (and (eq_attr "type" "div") (eq_attr "memory" "none,load")) "divider*20")
"""

from mddb.audit.rules.uncovered_instruction import gcc, llvm

SEVERITY = "warning"
check_gcc, check_llvm = gcc.check_gcc, llvm.check_llvm
