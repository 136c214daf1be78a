"""Small descriptions of both compilers, for the tests of hazards and of simulation."""

from tests.real_input import llvm_19


def port(reservations, more="", automata=None):
    """A GCC port with a latency of 2 for each reservation. ``automata`` maps names to units."""
    automata = automata or {"core": "a,b,c,d"}
    lines = [
        f'(define_attr "type" "none,{",".join(reservations)}" (const_string "none"))',
        f'(define_automaton "{",".join(automata)}")',
        *(f'(define_cpu_unit "{units}" "{name}")' for name, units in automata.items()),
        more,
        *(
            f'(define_insn_reservation "{name}" 2 (eq_attr "type" "{name}") "{regexp}")'
            for name, regexp in reservations.items()
        ),
    ]
    return "\n".join(lines) + "\n"


def target(body):
    """An LLVM target whose CPU ``toy`` has the model ``M``, which ``body`` defines."""
    llvm_19()
    return f"""
include "llvm/Target/Target.td"
def R0 : Register<"r0">;
def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
class Op<list<SchedReadWrite> rw, InstrItinClass itinerary = NoItinerary> : Instruction {{
  let Namespace = "Toy";
  let OutOperandList = (outs GPR:$d);
  let InOperandList = (ins GPR:$s, GPR:$t);
  let SchedRW = rw;
  let Itinerary = itinerary;
  let hasSideEffects = false;
}}
{body}
def : ProcessorModel<"toy", M, []>;
def ToyInfo : InstrInfo;
def Toy : Target {{ let InstructionSet = ToyInfo; }}
"""


def issues(database, terms, **options):
    return [row.issue for row in database.simulate(*terms.split(), **options)]


def delay(database, first, second, **options):
    (row,) = database.hazard(first, second, **options)
    return row.delay, row.units, row.cause
