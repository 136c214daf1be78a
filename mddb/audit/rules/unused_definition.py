"""A write, variant, unit or reservation is defined, and no instruction comes to it.

The compiler never uses its numbers. Often it is left over; sometimes an instruction was meant to
have it, and gets something else instead.

For GCC it finds units and named reservations that no insn reservation takes, and insn reservations
that no alternative can get. Reservations that ask for the same missing values are one finding. They
are a warning if insns have each of the values but never all together, and otherwise a note, since
models often list types ahead of the insns. Reservations that are shadowed or impossible are left to
those rules. Units that an exclusion, presence or absence set names are exempt.

For LLVM it finds resources, and classes that no instruction, InstRW or ItinRW leads to. A variant
is a warning. The other classes of a file make one note, since files often define a whole table of
writes to pick from. A group is exempt if any of its members is used, since it is then charged too.

Faulty, if no insn of type ``div`` has the mode ``QI``:

    (define_insn_reservation "div_byte" 9
      (and (eq_attr "type" "div") (eq_attr "mode" "QI")) "divider*9")

Fine: the same, once some ``define_insn`` sets both.
"""

from collections.abc import Iterator

from mddb.audit import unused_gcc, unused_llvm
from mddb.audit.finding import Finding
from mddb.engine.catalog import Source
from mddb.engine.reader import Reader

SEVERITY = "warning"
COMPILERS = ("gcc", "llvm")
ON_PARTIAL = False


def check(db: Reader, source: Source) -> Iterator[Finding]:
    yield from (unused_gcc if source.compiler == "gcc" else unused_llvm).findings(db, source.id)
    for name, where in db.rows("audit/unused_units", source=source.id):
        message = f"Nothing takes the unit {name}, so it never holds an instruction back."
        yield Finding(f"unit {name}", message, where)
