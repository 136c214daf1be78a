"""The memory form of an instruction beats its register form, or takes no load unit.

A load cannot make an operation quicker, so one of the two latencies is wrong, and the scheduler
places consumers too early or too late. Without a load unit, it lets more loads issue in a cycle
than the CPU can serve.

In GCC the two forms are reservations that differ in an attribute with the values `none` and
`load`. In LLVM they are instructions with one mnemonic, of which one may load and has an `m` in
its name where the other has an `r`. The load units are those that most of a model's memory forms
take and few of its register forms.

In LLVM a memory form is also reported if it is quicker than the model's plain load into the same
registers, or than the advance by which it reads its other input after the load.

Stores are exempt, since nothing waits for their result. So are LLVM's writes with no resources or a
latency of exactly 100, which stand in for unknown numbers. It is only a note if the register form
moves data from one register class to another, which can take longer than a load.

Faulty:

    (define_insn_reservation "mul" 4
      (and (eq_attr "type" "mul") (eq_attr "memory" "none")) "multiplier")
    (define_insn_reservation "mul_load" 3
      (and (eq_attr "type" "mul") (eq_attr "memory" "load")) "agu,multiplier")

Fine: the same with a latency of 4 or more for `mul_load`.
"""

from mddb.audit.finding import Check
from mddb.audit.rules.memory_form_faster import gcc, llvm

SEVERITY = "warning"
CHECKS = [Check("gcc", gcc.check), Check("llvm", llvm.check)]
