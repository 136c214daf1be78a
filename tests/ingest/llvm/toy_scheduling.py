"""Scheduling descriptions that need only LLVM's scheduling classes, and so are read at once."""

import io
import subprocess
import tempfile
from pathlib import Path

from mddb.description.instructions import Alternative, Instruction
from mddb.description.source import Description
from mddb.ingest.llvm.normalise.scheduling import with_scheduling
from mddb.ingest.llvm.tablegen.dump import parse_dump
from tests.real_input import llvm_19

TERN = Path(__file__).parents[3] / "examples/llvm/Tern/Tern.td"

FIRST_LINE = 5
_PRELUDE = """class Register { string Namespace = "Toy"; } class RegisterClass; class Target;
include "llvm/Target/TargetInstrPredicate.td"
include "llvm/Target/TargetSchedule.td"
def Toy : Target; class Instruction { string Namespace = "Toy"; } \
class I<list<SchedReadWrite> rw = [], InstrItinClass itinerary = NoItinerary> : Instruction { \
  list<SchedReadWrite> SchedRW = rw; InstrItinClass Itinerary = itinerary; } \
class Processor<string name, SchedMachineModel model, ProcessorItineraries own = NoItineraries> { \
  string Name = name; SchedMachineModel SchedModel = model; ProcessorItineraries ProcItin = own; }
"""


def dump_of(path):
    tblgen, include = llvm_19()
    command = [tblgen, "--print-detailed-records", "-I", include, "-I", path.parent, path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def toy_dump(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "Toy.td")
        path.write_text(_PRELUDE + text)
        return dump_of(path)


def description_of(dump):
    records = parse_dump(io.StringIO(dump), "dump")
    instructions = [
        Instruction(
            record.name,
            record.place,
            (Alternative(),),
            itinerary=None
            if record.text("Itinerary") == "NoItinerary"
            else record.text("Itinerary"),
            sched_classes=record.names("SchedRW") or (),
        )
        for record in records.derived("Instruction")
    ]
    start = Description("llvm", "dump", False, None, [], instructions=instructions)
    return with_scheduling(records, start)


def toy(text):
    return description_of(toy_dump(text))


def one_model(text, before=""):
    """``text`` as the definitions of the model M, which the processor m has."""
    model = 'def M : SchedMachineModel; def : Processor<"m", M>;'
    return f"{model} {before} let SchedModel = M in {{ {text} }}"


def by_name(records):
    return {record.name: record for record in records}
