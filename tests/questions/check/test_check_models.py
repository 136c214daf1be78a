"""``check`` with another model as its reference, and the join under it."""

import shutil

import pytest

from mddb import Database, QueryError
from mddb.catalog.sources import CpuGroup, one_source
from mddb.questions.check.join import join, model_named
from tests.commands import ROOT, run
from tests.real_input import back_end

REFERENCE = "llvm/Tern:tern2"


@pytest.fixture(scope="module")
def riscv(real, tmp_path_factory):
    path = shutil.copy(real("llvm/RISCV").path, tmp_path_factory.mktemp("riscv"))
    with Database(path) as db:
        db.ingest(back_end("gcc/riscv")[0])
        yield db


def test_each_form_has_both_figures_and_both_lines(both_terns):
    rows = both_terns.check(REFERENCE, cpu="tern2")
    assert {row.source for row in rows} == {"gcc/tern"}
    [divide] = (row for row in rows if row.text.startswith("divu") and row.field == "latency")
    assert (divide.verdict, divide.model, divide.expected) == ("differs", [12], [11])
    assert (divide.reservation, divide.where) == ("tern2_div", "tern2.md:35")
    assert divide.reference_where == "TernSched2.td:53"


def test_what_only_one_model_has_is_listed(both_terns):
    rows = both_terns.check(REFERENCE, cpu="tern2")
    reasons = {row.message for row in rows if row.verdict == "unmatched"}
    assert {"no timing in llvm/Tern:tern2", "no counterpart in gcc/tern"} <= reasons


@pytest.mark.parametrize("source", ["gcc/tern", "llvm/Tern"])
def test_a_model_agrees_with_itself_and_not_with_another(both_terns, source):
    def status(cpu):
        arguments = "check", f"{source}:{cpu}", "--cpu", "tern2", "--source", source
        return run(both_terns.path, *arguments, cwd=ROOT).returncode

    assert (status("tern2"), status("tern1")) == (0, 1)


def test_a_baseline_accepts_the_differences_that_it_was_written_with(both_terns, tmp_path):
    arguments = "check", REFERENCE, "--cpu", "tern2", "--source", "gcc"
    written = run(both_terns.path, *arguments, "--write-baseline", tmp_path / "known.json")
    applied = run(both_terns.path, *arguments, "--baseline", tmp_path / "known.json")
    assert (written.returncode, applied.returncode) == (0, 0)
    assert "14 agree, 4 accepted" in applied.stdout
    assert "tern2_div" not in applied.stdout


def test_a_baseline_accepts_no_other_figure_row_or_cpu(gcc_tern, tmp_path):
    def check(rows, cpu="tern1", **options):
        return gcc_tern.check(text=f"Instruction,Latency\n{rows}", cpu=cpu, **options)

    known = tmp_path / "known.json"
    check("mul,9\nnosuch,1\n", write_baseline=known)
    assert check("nosuch,1\nmul,9\n", baseline=known).passed
    assert not check("mul,9\n", "tern2", baseline=known).passed
    changed = check("mul,8\nnosuch,1\nadd,9\n", baseline=known)
    assert [row.verdict for row in changed] == ["differs", "accepted", "differs"]
    assert any("no longer finds mul" in note for note in changed.notes)


@pytest.mark.parametrize("reference", ["llvm/Tern:tern9", "llvm/Gull:tern2"])
def test_a_reference_that_names_nothing(both_terns, reference):
    with pytest.raises(QueryError, match=r"tern9|Gull"):
        both_terns.check(reference, cpu="tern2")


def test_a_port_is_joined_without_a_cpu(both_terns):
    with both_terns._reading() as db:
        port = CpuGroup(one_source(db, "gcc/tern"), None, ())
        rows = join(db, model_named(db, REFERENCE), port).rows
    [divide] = (row for row in rows if row.text.startswith("divu"))
    assert [match.name for match in divide.matched.matches] == ["udivsi3"]
    assert (divide.entry.figures[0].values, divide.where) == ((11,), "TernSched2.td:53")


@pytest.fixture(scope="module")
def u74(riscv):
    return riscv.check("llvm/RISCV:sifive-u74", cpu="sifive-u74", source="gcc")


@pytest.mark.parametrize("mnemonic", ["fdiv.d", "fcvt.w.d", "amoadd.w", "divw"])
def test_riscv_forms_are_compared(u74, mnemonic):
    own = [row for row in u74 if row.text.split()[0] == mnemonic and row.field == "latency"]
    assert own
    assert all(row.model and row.expected for row in own)


def test_a_64_bit_core_divides_words_only_with_divw(u74):
    compared = {row.text.split()[0] for row in u74 if "divsi3" in row.instructions and row.field}
    assert compared == {"divw"}


@pytest.mark.parametrize(
    ("source", "cpu"), [("llvm/AArch64", "cortex-a57"), ("gcc/i386", "znver3")]
)
def test_a_real_model_agrees_with_itself(real, source, cpu):
    rows = real(source).check(f"{source}:{cpu}", cpu=cpu)
    assert any(len(row.expected) > 1 for row in rows)
    assert [row.text for row in rows if rows.fails(row)] == []


def test_one_of_a_references_several_figures_is_not_the_same(real):
    rows = real("llvm/AArch64").check("llvm/AArch64:cortex-a57", cpu="cortex-a53")
    several = [row for row in rows if len(row.expected) > 1 and len(row.model) == 1]
    assert {row.verdict for row in several if row.model[0] in row.expected} == {"ambiguous"}
