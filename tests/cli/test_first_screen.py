"""What a person sees first, for questions as people type them about real cores."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest

from mddb import Database
from mddb.cli.tables.cases import _told_apart
from tests.commands import ROOT, run


def screen(database, *arguments):
    result = run(database.path, *arguments)
    assert result.returncode == 0, result.stderr
    lines = (result.stdout + result.stderr).splitlines()
    assert len(lines) <= 40
    assert max(map(len, result.stdout.splitlines())) <= 100
    return [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(
    ("source", "term", "cpu", "start"),
    [
        ("llvm/AArch64", "cmp", "neoverse-v2", r"cmp [wx]\S* \S+( \+\d+)? 1 "),
        ("llvm/AArch64", "mov", "neoverse-v2", r"mov w0, w\d( \+\d+)? 0 "),
        ("llvm/AArch64", "add", "neoverse-v2", r"add w0, w1, w2 \+\d+ 1 "),
        ("llvm/AArch64", "cset", "neoverse-v2", r"cset .* 1 "),
        ("llvm/AArch64", "fmla", "neoverse-v2", r"fmla .* 4 0.25 V2UnitV"),
        ("llvm/AArch64", "sdiv", "apple-m1", r"sdiv w0, w1, w2 10 "),
        ("llvm/AArch64", "ldr x0, [x1]", "neoverse-v2", r"ldr x0, \[x1\] 4 .*NeoverseV2.td:1226"),
        ("llvm/RISCV", "vfmacc.vv", "sifive-x280", r"vfmacc.vv \(e16 mf4/mf2; e32 mf2\) 8 2 "),
        ("llvm/RISCV", "vle32.v v8,(a0)", "sifive-p670", r"vle32.v v8,\(a0\) \(worst case\) 8 8 "),
        ("gcc/i386", "mulsd", "haswell", r"mulsd .* hsw_p0"),
        ("llvm/Mips", "addiu sp,sp,-32", "p5600", r"addiu sp,sp,-32 1 1 1 P5600IssueALU "),
        ("gcc/aarch64", "ldr x0, [x1]", "cortex-a53", r"ldr x0, \[x1\]( \+\d+)? 4"),
        ("gcc/aarch64", "*adddi3_aarch64/1", "cortex-a53", r"\*adddi3_aarch64#1 3 "),
        ("gcc/riscv", "ld", "sifive-u74", r"ld .* 3 "),
        ("gcc/riscv", "slli", "sifive-u74", r"slli .* 2 "),
        ("gcc/riscv", "lui", "sifive-u74", r"lui .* 1 "),
        ("gcc/riscv", "beq", "sifive-u74", r"beq .* 1 "),
    ],
)
def test_the_first_line_is_the_answer(real, source, term, cpu, start):
    _heading, _title, first, *_ = screen(real(source), "query", "latency", term, "--cpu", cpu)
    assert re.match(start, first), first


@pytest.mark.parametrize("source", ["gcc/aarch64", "llvm/AArch64"])
@pytest.mark.parametrize(
    "question",
    [
        ("latency", "ldr", "add"),
        ("bypass", "ldr", "add"),
        ("hazard", "ldr", "add"),
        ("instructions", "ldr"),
        ("operands", "add"),
    ],
    ids=" ".join,
)
def test_a_question_by_mnemonic_takes_one_screen(real, source, question):
    lines = screen(real(source), "query", *question, "--cpu", "cortex-a55")
    assert any("--all shows" in line or "+N: others" in line for line in lines)


def test_what_a_cpu_lacks_is_counted_and_shown_on_request(real):
    question = "query", "latency", "fmla", "--cpu", "neoverse-v2"
    brief = screen(real("llvm/AArch64"), *question)
    assert not any("fallback" in line for line in brief)
    assert any(re.match(r"--all shows forms that neoverse-v2 lacks .sme", line) for line in brief)
    assert "FMLA_VG2_M2ZZI_S" in run(real("llvm/AArch64").path, *question, "--all").stdout


def test_a_guard_stands_under_its_pair(gcc_tern):
    assert screen(gcc_tern, "query", "bypass", "load", "alu", "--cpu", "tern2")[2:5] == [
        "tern2_load → tern2_alu",
        "└ if tern_word_load_p 2 bypass, from 4 tern2.md:68",
        "└ else 3 bypass, from 4 tern2.md:69",
    ]


def test_many_cpus_go_by_their_mtune_names(real):
    lines = screen(real("gcc/aarch64"), "query", "bypass", "load", "alu")
    assert any(re.match(r"cortex-a53 \+\d+ 2 bypass, from 4 ", line) for line in lines)
    assert not any("cortexa" in line for line in lines)


def test_many_sources_get_a_line_each(tmp_path):
    with Database(tmp_path / "mddb.sqlite") as db:
        for number in range(5):
            db.ingest(ROOT / "examples/gcc/tern", name=f"gcc/port{number}")
        lines = screen(db, "query", "bypass", "load", "alu")
        alone = screen(db, "query", "latency", "load")
    assert alone[2].startswith("gcc/port0 3 on tern1")
    assert lines[2:7] == [f"gcc/port{number} 2-3* on tern1 +1" for number in range(5)]
    assert lines[7].endswith("For more, give --source or --cpu.")


def test_an_exact_name_needs_no_note(gcc_tern):
    assert run(gcc_tern.path, "query", "latency", "tern1_load").stderr == ""


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(gcc_tern, no_color, coloured):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "mddb", "--db", gcc_tern.path, "query", "latency", "load"]
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(command, stdout=theirs, env=environment, check=True)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert "tern1_load" in text
    assert ("\x1b[" in text) == coloured


def test_a_role_that_is_a_mnemonic_too_shows_its_forms(real):
    question = real("llvm/AArch64"), "query", "latency", "--cpu", "neoverse-n1"
    role, mnemonic = screen(*question, "fdiv"), screen(*question, "asm:fdiv")
    assert [line.split(" 7 ")[0] for line in role[2:4]] == [
        "fdiv s0, s1, s2 10",
        "fdiv d0, d1, d2 15",
    ]
    assert any("write asm:fdiv" in line for line in role)
    assert any(line.startswith("fdiv h0, h1, h2") for line in mnemonic)


def test_a_bypass_with_only_guarded_rules_ends_with_the_default(gcc_tern):
    lines = screen(gcc_tern, "query", "bypass", "load", "alu", "--cpu", "tern1")
    assert lines[4] == "└ else 3 default tern1.md:12"


@pytest.mark.parametrize("question", ["latency", "bypass", "hazard"])
def test_pairs_with_a_sequence_are_counted_and_left_out(real, question):
    lines = screen(real("gcc/arm"), "query", question, "ldr", "add", "--cpu", "cortex-a8")
    assert not any("; ..." in line or "add ..." in line for line in lines)
    assert any(re.match(r"--all shows .*sequences of instructions", line) for line in lines)


def test_a_sequence_is_shown_if_there_is_nothing_plainer(tmp_path):
    with Database(tmp_path / "mddb.sqlite") as db:
        db.ingest(ROOT / "tests/decode/gcc/skua")
        lines = screen(db, "query", "latency", "swap1", "add")
    assert lines[2].startswith("swap1 r0, r1; ... → add r0, r1, r2")


def test_clipped_conditions_differ_where_they_differ():
    start, middle = "long_test (operands[0]) &&", "other_test (operands[1]) &&"
    texts = [f"{start} {a} && {middle} {b}" for a in "ab" for b in "xy"] + [start, "short"]
    assert list(_told_apart({text: text.split() for text in texts}, 18).values()) == [
        "long_test ... a ... x",
        "long_test ... a ... y",
        "long_test ... b ... x",
        "long_test ... b ... y",
        "long_test ...",
        "short",
    ]


@pytest.mark.parametrize(
    ("source", "terms", "cpu"),
    [
        ("gcc/arm", ["ldr", "add"], "cortex-a8"),
        ("gcc/i386", ["divsd"], "skylake"),
        ("llvm/RISCV", ["lw"], "generic-rv64"),
    ],
)
def test_a_fallback_is_explained(real, source, terms, cpu):
    lines = screen(real(source), "query", "latency", *terms, "--cpu", cpu)
    assert sum("fallback: the compiler's default" in line for line in lines) == 1


def test_a_chain_through_one_of_several_results_names_it(real):
    db, line = real("llvm/AArch64"), "ldp x29, x30, [sp], #16"
    lines = screen(db, "query", "latency", line, "--cpu", "cortex-a55")
    assert lines[2].startswith(f"{line} 5 2 ")
    assert lines[3:] == ["· from sp into itself 0"]
    for name, through in ("LDPXpost", "wback"), ("ADDXri", None):
        assert {row.chain_def for row in db.latency(name, cpu="cortex-a55")} == {through}


def test_a_quicker_operand_has_a_line_of_its_own(real):
    lines = screen(real("llvm/AArch64"), "query", "latency", "FMLAv4f32", "--cpu", "neoverse-v2")
    assert lines[3:] == ["· into Rd 2"]


def test_a_fallback_comes_after_every_real_figure(real):
    lines = screen(real("gcc/mips"), "query", "latency", "dpaq_s.w.ph")
    figures = [line for line in lines if "dpaq_s.w.ph" in line]
    assert ["(fallback)" in line for line in figures] == [False] * (len(figures) - 1) + [True]
    assert len(figures) > 1


def test_a_source_answers_even_if_none_of_its_cpus_has_the_instruction(real):
    lines = screen(real("llvm/Mips"), "query", "latency", "dpaq_s.w.ph")
    assert re.match(r"dpaq_s.w.ph .*\(needs dsp.*\) 2 ", " ".join(lines[2:4]))


def test_the_rows_of_many_cpus_can_be_told_apart(real):
    lines = screen(real("gcc/m68k"), "query", "bypass", "load", "alu")
    lines = "\n".join(lines).replace("\n→", " →").split("\n")  # a long pair takes two lines
    pairs = [line.split(" → ") for line in lines if line.startswith("cfv") and "└" not in line]
    assert len({(first, second.split()[0]) for first, second in pairs}) == len(pairs) > 10


def test_another_encoding_that_a_cpu_lacks_is_not_mentioned(real):
    lines = screen(real("llvm/ARM"), "query", "latency", "sdiv", "--cpu", "cortex-m7")
    assert lines[2].startswith("sdiv r0, r1, r2 7 ")
    assert not any("lack" in line or "needs" in line for line in lines)


def test_what_a_cpu_lacks_is_marked_if_it_has_nothing_else(real):
    lines = screen(real("llvm/AArch64"), "query", "latency", "CASALX", "--cpu", "cortex-a57")
    assert lines[2].startswith("CASALX (needs lse) ")


def test_a_match_by_word_is_marked_as_a_guess(gcc_tern):
    for question in ["latency"], ["latency", "tern2_load"], ["hazard", "tern2_load"]:
        assert "(guess)" in screen(gcc_tern, "query", *question, "single")[2]
        assert "(guess)" not in screen(gcc_tern, "query", *question, "tern2_fdiv_single")[2]
    rows = [
        *gcc_tern.latency("single"),
        *gcc_tern.pair_latency("single", "alu"),
        *gcc_tern.bypass("single", "alu", unbypassed=True),
        *gcc_tern.hazard("alu", "single"),
        *gcc_tern.summary("single", cpu="tern2"),
    ]
    assert [row.guessed for row in rows] == [True] * 5


def test_cpus_of_one_model_get_a_line_each_if_their_figures_differ(real):
    line, cpus = "vfmadd231pd %ymm2,%ymm1,%ymm0", ("--cpu", "bdver1", "--cpu", "bdver2")
    assert screen(real("llvm/X86"), "summary", line, *cpus)[1:3] == ["bdver1 -", "bdver2 5"]


def test_a_table_and_json_read_a_role_that_is_also_a_name_alike(real):
    question = real("gcc/i386").path, "query", "bypass", "alu", "alu"
    rules = json.loads(run(*question, "--format", "json").stdout)
    shown = [line.split() for line in run(*question, "--all").stdout.splitlines()]
    pairs = {(words[0], words[2]) for words in shown if "bypass," in words}
    assert pairs == {(row["producer"], row["consumer"]) for row in rules}
    assert ("atom_alu", "atom_alu") in {(words[0], words[2]) for words in shown if "→" in words}


def test_a_def_is_named_only_if_the_consumer_can_read_another(real):
    def pairs(consumer):
        question = "query", "latency", "adds", consumer, "--cpu", "neoverse-v2"
        return [line for line in screen(real("llvm/AArch64"), *question) if "adds" in line]

    assert "(Rd)" in pairs("csel")[0]
    assert any("(NZCV)" in line for line in pairs("csel"))
    assert not any("(Rd)" in line or "(NZCV)" in line for line in pairs("eor"))


def test_forms_that_look_alike_are_told_apart_and_no_condition_stays_cut(real):
    lines = screen(real("gcc/arm"), "query", "bypass", "mul", "add", "--cpu", "cortex-a8")
    labels = [line for line in lines if "→ add" in line]
    assert len(labels) == len(set(labels)) > 2
    assert any(line.startswith("In full: ") and "alu_shift_reg_p" in line for line in lines)


def test_too_long_a_table_is_refused_with_the_way_to_narrow_it(real):
    result = run(real("gcc/arm").path, "query", "latency", "insn:*")
    assert (result.returncode, result.stdout) == (2, "")
    assert "give --cpu" in result.stderr


def test_an_insn_that_does_more_than_it_shows_is_named(real):
    lines = screen(real("gcc/mips"), "query", "latency", "lw", "addu", "--cpu", "p5600")
    assert any("[load_gotsi]" in line for line in lines)
