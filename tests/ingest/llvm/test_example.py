"""The example target reads the same with whichever LLVM packages are installed."""

from pathlib import Path

import pytest

from mddb.ingest.job import Options
from tests import real_input
from tests.ingest.reading import LLVM_TARGET, llvm_options, read_path


def own_rows(options):
    """Opcodes count from the target's first, since each release adds generic ones before them."""
    description = read_path(LLVM_TARGET, options)
    own = [each for each in description.instructions if not each.generic]
    return [each._replace(opcode=each.opcode - own[0].opcode) for each in own]


@pytest.mark.parametrize("with_22_dev", [False, True])
def test_own_instructions_do_not_depend_on_the_release(with_22_dev):
    tblgen = real_input.program("llvm-tblgen-22", "llvm-22")
    include = real_input.llvm_19()[1]
    if with_22_dev:
        include = Path(tblgen).resolve().parents[1] / "include"
        if not (include / "llvm/Target/Target.td").exists():
            real_input.missing("needs LLVM 22's include files: apt install llvm-22-dev")
    rows = own_rows(Options((include,), tblgen))
    assert len(rows) > 20
    assert rows == own_rows(llvm_options())
