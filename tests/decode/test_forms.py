"""Both compilers' instructions have their forms in the same terms."""

import sqlite3
from contextlib import closing

import pytest

from mddb.catalog.forms import operands_fit
from mddb.catalog.reader import Reader
from mddb.catalog.sources import sources
from mddb.decode import mnemonic_matches


@pytest.fixture
def forms(real):
    def of(back_end, mnemonic):
        with closing(sqlite3.connect(real(back_end).path)) as connection:
            db = Reader(connection)
            return [match.form for match in mnemonic_matches(db, sources(db)[0], mnemonic)]

    return of


def kinds(form):
    return [(operand.kind, operand.bits) for operand in form.operands]


@pytest.mark.parametrize("back_end", ["gcc/i386", "llvm/X86"])
def test_operands_are_in_the_manuals_order_in_either_syntax(forms, back_end):
    register, memory, immediate = ("general register", 64), ("memory", 64), ("immediate", None)
    att, intel = ([*map(kinds, forms(back_end, name))] for name in ("addq", "add"))
    assert att[0] == [register, register]
    for found in (att, intel):
        assert [memory, immediate] in found
        assert [immediate, register] not in found
        assert [memory, memory] not in found


@pytest.mark.parametrize(
    "example", ["sdiv w0, w1, w2", "fadd d0, d1, d2", "fadd v0.2s, v1.2s, v2.2s"]
)
def test_a_form_fits_only_its_counterpart(forms, example):
    mnemonic = example.split()[0]
    ours = next(form for form in forms("gcc/aarch64", mnemonic) if form.example == example)
    theirs = forms("llvm/AArch64", mnemonic)
    assert {x.example for x in theirs if operands_fit(ours.operands, x.operands)} == {example}


def test_an_optional_rounding_mode_is_no_operand(forms):
    ours = forms("gcc/riscv", "fdiv.d")[0].operands
    assert any(operands_fit(ours, form.operands) for form in forms("llvm/RISCV", "fdiv.d"))


def test_a_copy_of_a_general_register_is_the_plainest_move(forms):
    assert forms("llvm/X86", "mov")[0].example == "mov eax, ecx"


def test_amdgpu_shows_its_result_and_its_sources(forms):
    assert forms("llvm/AMDGPU", "v_fma_f64")[0].example == "v_fma_f64 vdst, src0, src1, src2"


def test_sequences_come_last(forms):
    found = [form.is_sequence for form in forms("gcc/aarch64", "add")]
    assert found == sorted(found)
    assert set(found) == {False, True}


def test_the_plainest_load_is_a_move_and_no_extension(real):
    assert "movsi" in real("gcc/arm").latency("ldr", cpu="cortex-a9")[0].producer
