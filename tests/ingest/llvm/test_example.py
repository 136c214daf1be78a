"""The example target reads the same with whichever LLVM packages are installed."""

import pytest

from mddb.ingest.job import ReadOptions
from mddb.ingest.llvm.tablegen.tblgen import Tblgen
from tests import real_input
from tests.ingest.reading import LLVM_TARGET, llvm_options, read_path


def own_rows(options):
    """Opcodes count from the target's first, since each release adds generic ones before them."""
    description = read_path(LLVM_TARGET, options)
    own = [each for each in description.instructions if not each.generic]
    return [each._replace(opcode=each.opcode - own[0].opcode) for each in own]


def test_own_instructions_do_not_depend_on_the_release():
    """tblgen 22 gets the include files of 19, and its own if llvm-22-dev is installed."""
    tblgen = Tblgen(real_input.program("llvm-tblgen-22", "llvm-22"), 22)
    expected = own_rows(llvm_options())
    assert len(expected) > 20
    for include in filter(None, [real_input.llvm_19()[1], tblgen.include_folder]):
        assert own_rows(ReadOptions((include,), tblgen.program)) == expected


@pytest.mark.parametrize("release", [14, 19])
def test_the_release_is_known_by_its_generic_opcodes(tmp_path, release):
    tblgen = real_input.program(f"llvm-tblgen-{release}", f"llvm-{release} llvm-{release}-dev")
    (tmp_path / "Toy.td").write_text(
        'include "llvm/Target/Target.td"\n'
        'def : ProcessorModel<"toy", NoSchedModel, []>;\n'
        "def ToyInstrInfo : InstrInfo;\n"
        "def Toy : Target { let InstructionSet = ToyInstrInfo; }\n"
    )
    assert read_path(tmp_path / "Toy.td", ReadOptions(tblgen=tblgen)).mc_info.release == release
