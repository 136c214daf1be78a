"""A CPU has an instruction, and its model has no numbers for it.

GCC gives such an insn latency 0 and no units, so its consumers are scheduled right behind it; a
port that asserts `insn_has_dfa_reservation_p` crashes. LLVM falls back on the default latency and
charges no resource, and llvm-mca refuses the instruction.

For GCC a finding holds the insns that lack a reservation for the same attribute values on the same
CPUs, even if only in some cases, such as with an operand in memory. For LLVM it holds those that
share a write or an itinerary class.

The CPU's features say whether it has an instruction or an alternative. What they rule out is
exempt, and where they do not say, the finding is a note. In GCC every CPU has an insn without a
condition, and some CPU has a type that no model covers. In a port that asserts, every gap is a
warning, since -mtune does not limit the insns.

A finding is also a note if C may rule the case out, or if the instructions print no code. So is a
missing itinerary class that the CPU may lack, because another model leaves it out too, or because
features rule out its other instructions.

Also exempt are types such as `multi` and `unknown`; insns that are always split; models with
nothing in them; ports whose reservations test only numbers or C; and LLVM's
pseudo-instructions and `hasNoSchedulingInfo`.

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
