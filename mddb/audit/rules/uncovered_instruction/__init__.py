"""A model has numbers for an instruction's peers, and none for the instruction.

GCC gives such an insn latency 0 and no units, so its consumers are scheduled right behind it. LLVM
falls back on the default latency and charges no resource, and llvm-mca refuses the instruction.

For GCC a finding holds the insns that lack a reservation for the same attribute values on the same
CPUs, even if only in some cases, such as with an operand in memory. For LLVM it holds those that
share a write or an itinerary class.

Peers are the instructions that need the same feature: a `TARGET_` or `ISA_` macro in GCC, a
predicate in LLVM. A CPU whose model leaves out most peers is taken to lack the feature, and is
exempt. So are models with nothing in them, and LLVM's pseudo-instructions, `hasNoSchedulingInfo`
and `UnsupportedFeatures`. A finding is only a note if the CPU may lack the feature, if the gap
depends on a test in C, if the insns print no assembly, or if their type is a placeholder. A
port whose reservations test only numbers or C is not checked.

Faulty, since nothing matches a divide from memory:

    (define_insn_reservation "div" 20
      (and (eq_attr "type" "div") (eq_attr "memory" "none")) "divider*20")

Fine:

    (define_insn_reservation "div" 20
      (and (eq_attr "type" "div") (eq_attr "memory" "none,load")) "divider*20")
"""

from mddb.audit.finding import Check
from mddb.audit.rules.uncovered_instruction import gcc, llvm

SEVERITY = "warning"
CHECKS = [Check("gcc", gcc.check), Check("llvm", llvm.check)]
