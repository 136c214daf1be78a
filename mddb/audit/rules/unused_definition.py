"""A write, variant, unit or reservation is defined, and no instruction comes to it.

The compiler never uses its numbers. Often it is left over; sometimes an instruction was meant to
have it, and gets something else instead.

For GCC it finds units and named reservations that no insn reservation takes, and insn reservations
that no alternative can get. Those that ask for the same values are one finding, and only a note,
since models often provide for more cases than the insns have. Reservations that are shadowed or
impossible are left to those rules. A unit is exempt if one of the sets of units names it.

For LLVM it finds resources, and classes that no instruction, InstRW or ItinRW leads to. A variant
is a warning. The other classes of a file make one note, since files often define a whole table of
writes to pick from. A group is exempt if any of its members is used, since it is then charged too.

Faulty, if no insn of type `div` has the mode `QI`:

    (define_insn_reservation "div_byte" 9
      (and (eq_attr "type" "div") (eq_attr "mode" "QI")) "divider*9")

Fine: the same, once some `define_insn` sets both.
"""

from collections import defaultdict
from collections.abc import Iterator

from mddb.audit.analysis import unused_gcc, unused_llvm
from mddb.audit.finding import Finding, Related
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.names import some

SEVERITY = "warning"
COMPILERS = ("gcc", "llvm")
ON_PARTIAL = False


def check(db: Reader, source: Source) -> Iterator[Finding]:
    yield from (unused_gcc if source.compiler == "gcc" else unused_llvm).findings(db, source.id)
    yield from _units(db, source.id)


def _units(db: Reader, source_id: int) -> Iterator[Finding]:
    by_file = defaultdict(list)
    for name, path, line in db.rows("audit/unused_units", source=source_id):
        by_file[path].append(Related(name, f"{path}:{line}"))
    for units in by_file.values():
        names = [unit.name for unit in units]
        message = f"Nothing takes {some(names)}, so no instruction ever has to wait there."
        yield Finding(f"unit {','.join(names)}", message, units[0].where, related=units)
