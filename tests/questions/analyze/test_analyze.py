"""The question and its table from end to end, on the example core and on real back ends."""

import shutil

import pytest

from mddb import Database
from mddb.cli.tables.analyze import analysis_table
from mddb.errors import InputError, QueryError, ToolError
from tests.commands import ROOT, run, run_process
from tests.real_input import program

HASH = ROOT / "examples/hash.s"
WALK = ".L1:\n lw r1,0(r1)\n add r2,r2,r1\n bne r1,r0,.L1\n"
GUARD = """
/* Whether OUT_INSN loads a whole word.  */

bool
tern_word_load_p (rtx_insn *out_insn, rtx_insn *in_insn)
{
  return MEM_P (SET_SRC (single_set (out_insn)));
}
"""


@pytest.fixture
def own_tern(tmp_path):
    """Changes a file of a copy of the example, and ingests what is stale."""
    folder = shutil.copytree(ROOT / "examples/gcc/tern", tmp_path / "tern")
    with Database(tmp_path / "mddb.sqlite") as database:
        database.ingest(folder)

        def edited(name, change):
            (folder / name).write_text(change((folder / name).read_text()))
            assert [result.status for result in database.ingest()] == ["loaded"]
            return database

        yield edited


def inputs(row):
    return [(each.line, each.register, each.carried, each.latencies) for each in row.inputs]


def table(answer, every=False):
    return analysis_table(answer, every).split("\n")


def test_a_line_has_its_class_units_and_inputs(gcc_tern):
    answer = gcc_tern.analyze(HASH, cpu="tern1")
    rows = {row.line: row for row in answer}
    assert (list(rows), answer.notes) == ([5, 7, 8, 9, 10, 11, 12, 13], [])
    multiply, add = rows[8], rows[10]
    assert (multiply.classes, multiply.latencies) == (["tern1_mul"], [4])
    assert (multiply.usage, multiply.where) == ("tern1_issue, tern1_muldiv*2", "tern1.md:22")
    assert inputs(multiply) == [(10, "r5", True, [1])]
    assert inputs(add) == [(8, "r5", False, [4]), (7, "r4", False, [2, 3])]
    loaded = add.inputs[1]
    assert (loaded.latency, loaded.via, loaded.where) == (3, "default", "tern1.md:12")
    assert (loaded.possible[0].via, loaded.possible[0].when) == ("bypass", "tern_word_load_p")
    assert inputs(rows[12]) == []  # its block has no write of r5


@pytest.mark.parametrize(
    ("cpu", "wanted"), [("tern1", (7, 5, 5, "order")), ("tern2", (4, 4, 2.5, "chain"))]
)
def test_a_loop_has_a_chain_a_pressure_and_an_estimate(gcc_tern, cpu, wanted):
    (loop,) = gcc_tern.analyze(HASH, cpu=cpu, loops=True)
    assert (loop.cycles, loop.chain, loop.pressure, loop.bound) == wanted
    assert (loop.first, loop.last, loop.path, loop.partial) == (7, 11, [8, 10], None)


def test_a_guard_is_false_unless_assumed(gcc_tern):
    for assume, cycles in ([], 5), (["tern_word_load_p"], 4):
        (loop,) = gcc_tern.analyze(text=WALK, cpu="tern1", loops=True, assume=assume)
        assert loop.cycles == cycles


def test_a_loop_of_several_blocks_states_its_path(gcc_tern):
    text = ".L1: beq r1,r0,.L3\n j .L2\n.L3: ret\n.L2: mul r1,r1,r2\n j .L1\n"
    answer = gcc_tern.analyze(text=text, cpu="tern1")
    assert table(answer)[0] == "along lines 1-2, 4-5"
    assert inputs(answer.loops[0].body[0]) == [(4, "r1", True, [4])]


def test_an_undecoded_line_is_shown_counted_and_makes_the_estimate_partial(gcc_tern):
    answer = gcc_tern.analyze(text=WALK.replace("add ", "frob "), cpu="tern1")
    assert (answer[1].instructions, answer[1].latencies, answer[1].uops) == ([], [], None)
    assert "cannot decode 1 of 3 lines; the first is text:3" in answer.notes[0]
    lines = table(answer)
    assert lines[2].strip() == "partial: 1 line not decoded"
    assert lines[7].split() == ["3", "frob", "r2,r2,r1", "?", "not", "decoded"]


def test_input_without_a_loop_is_shown_whole_or_taken_for_one(gcc_tern):
    text = "mul r1,r1,r2\nadd r1,r1,r3\n"
    assert "--as-loop" in table(gcc_tern.analyze(text=text, cpu="tern1"))[-1]
    assert gcc_tern.analyze(text=text, cpu="tern1", as_loop=True).loops[0].chain == 5
    marked = f"div r1,r1,r1\n# LLVM-MCA-BEGIN hot\n{text}# LLVM-MCA-END\n"
    answer = gcc_tern.analyze(text=marked, cpu="tern1")
    assert [row.line for row in answer] == [3, 4]
    assert (answer.loops[0].region, answer.loops[0].chain) == ("hot", 5)


def test_two_answers_stand_side_by_side_and_their_differences_are_marked(gcc_tern):
    lines = table(gcc_tern.analyze(HASH, cpu=["tern1", "tern2"]))
    assert lines[3].startswith("gcc/tern tern2  4 cycles an iteration, bound by the chain")
    assert [line.split()[0] for line in lines if " ≠ " in line[:8]] == ["7", "8", "10"]
    assert max(map(len, lines)) <= 100


def test_many_loops_are_listed_first(gcc_tern):
    text = "".join(WALK.replace(".L1", f".L{number}") for number in range(3))
    lines = table(gcc_tern.analyze(text=text, cpu=["tern1", "tern2"]))
    assert lines[2].split() == ["2-4", "4", "to", "5", "stalls", "4", "chain"]


def test_an_edit_shows_after_one_ingest(own_tern):
    database = own_tern("tern1.md", lambda text: text.replace('"tern1_mul" 4', '"tern1_mul" 9'))
    assert database.analyze(HASH, cpu="tern1").loops[0].chain == 10


def test_the_issue_rate_holds_where_the_units_allow_more(own_tern):
    database = own_tern("tern.cc", lambda text: text.replace("? 2 : 1", "? 1 : 1"))
    (loop,) = database.analyze(text="li r1,0\nli r2,0", cpu="tern2", as_loop=True, loops=True)
    assert (loop.cycles, loop.unit) == (2, "issue width")
    assert [row.issue for row in database.simulate("alu", "alu", cpu="tern2")] == [0, 1]


def test_explain_shows_a_guard_and_how_it_was_settled(own_tern):
    database = own_tern("tern.cc", lambda text: text + GUARD)
    shown = "\n".join(table(database.analyze(text=WALK, cpu="tern1", explain=True)))
    assert "| Whether OUT_INSN loads a whole word.\n" in shown
    assert shown.count("single_set (out_insn)") == 1
    assert "tern_word_load_p is true for these operands" in shown
    byte = database.analyze(text=WALK.replace("lw", "lbu"), cpu="tern1")
    assert inputs(byte[1])[-1] == (2, "r1", False, [3])


def test_a_hook_is_named_once(own_tern):
    hook = "\nstatic int\norder (void)\n{\n}\n#define TARGET_SCHED_REORDER order\n"
    database = own_tern("tern.cc", lambda text: text + hook)
    (note,) = database.analyze(text=WALK, cpu=["tern1", "tern2"]).notes
    assert note.startswith("gcc/tern has hooks that may change")


def test_what_cannot_be_analyzed_gets_one_message(gcc_tern, tmp_path):
    with pytest.raises(InputError, match="text:1: this is not assembly for gcc/tern: 2 of 3"):
        gcc_tern.analyze(text="movq (%rdi), %rax\naddq %rsi, %rax\nret", cpu="tern1")
    with pytest.raises(QueryError, match="give --cpu"):
        gcc_tern.analyze(HASH)
    with pytest.raises(QueryError, match="did you mean hash"):
        gcc_tern.analyze(HASH, cpu="tern1", function="hsah")
    (tmp_path / "a.out").write_bytes(b"\x7fELF\2\1\1\0")
    result = run(gcc_tern.path, "analyze", tmp_path / "a.out", "--cpu", "tern1")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "objdump" in result.stderr


def test_the_example_runs_from_standard_input_with_nothing_else_installed(gcc_tern):
    environment = {"PATH": "", "PYTHONPATH": str(ROOT)}
    result = run_process(
        gcc_tern.path, "analyze", "-", "--cpu", "tern2", stdin=WALK, env=environment
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "4 cycles an iteration, bound by the chain through r1" in result.stdout


def test_a_missing_llvm_mc_is_named_with_the_way_out(both_terns, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolError, match="none is on PATH: install it"):
        both_terns.analyze(HASH, cpu="tern1", source="llvm")
    answer = both_terns.analyze(HASH, cpu="tern1")
    assert {row.source for row in answer} == {"gcc/tern"}
    assert answer.notes[0].startswith("warning: llvm/Tern is left out")


def test_an_instruction_that_the_cpu_lacks_is_marked(both_terns, real):
    (root,) = both_terns.simulate("insn:FSQRT*", source="llvm", cpu="tern1")
    assert root.available is True
    program("llvm-mc-19", "llvm-19")
    answer = real("llvm/AArch64").analyze(text="add x0, x0, 1\nincd x0", cpu="cortex-a55")
    assert [row.available is False for row in answer] == [False, True]
    assert "cortex-a55 lacks sve" in answer.notes[0]
    assert "†" in table(answer)[3]


def test_a_packet_reads_what_was_there_before_it(real):
    program("llvm-mc-19", "llvm-19")
    text = "{ r1 = r2\n r2 = r1 }\n{ r3 = r1\n memw(r0+#0) = r3.new }"
    answer = real("llvm/Hexagon").analyze(text=text, cpu="hexagonv66")
    assert [[each.line for each in row.inputs] for row in answer] == [[], [], [1], [3]]


def test_the_registers_of_another_target_do_not_pass_for_symbols(real):
    text = "ldr w3, [x1]\nmov x0, x3\neor x1, x1, x5\ncmp x0, x6\nb.ne .L1"
    with pytest.raises(InputError, match="this is not assembly for gcc/i386"):
        real("gcc/i386").analyze(text=text, cpu="haswell")


def test_a_long_text_must_decode_by_half(gcc_tern):
    lines = "add r1,r2,r3\nvadd v1,v2,v3\nvmul v1,v2,v3\n"
    assert len(gcc_tern.analyze(text=lines, cpu="tern1")) == 3
    with pytest.raises(InputError, match="this is not assembly for gcc/tern: 20 of 30"):
        gcc_tern.analyze(text=lines * 10, cpu="tern1")


def test_a_branch_that_is_not_relocated_closes_no_loop(gcc_tern):
    text = "00000000 <f>:\n 0:\tadd r1,r1,r2\n 4:\tbne r1,r0,4 <f+0x4>\n"
    answer = gcc_tern.analyze(text=text, cpu="tern1", loops=True)
    assert answer == []
    assert any(":3: warning: this branch is not relocated yet" in note for note in answer.notes)


@pytest.mark.parametrize(("before", "loops"), [("", 1), ("nop", 1), ("add r5,r5,r2", 2)])
def test_padding_is_no_way_into_a_loop(gcc_tern, before, loops):
    text = f"j .L2\n{before}\n.L1: add r1,r1,r2\n.L2: beq r1,r0,.L1\nbne r3,r0,.L2\n"
    assert len(gcc_tern.analyze(text=text, cpu="tern1", loops=True)) == loops


def test_innermost_keeps_the_same_loop_and_counts_the_other_lines(gcc_tern):
    whole, part = (gcc_tern.analyze(HASH, cpu="tern1", innermost=each) for each in (False, True))
    assert part.loops == whole.loops
    assert list(part) == whole.loops[0].body
    assert (part.left_out, whole.left_out) == (len(whole) - len(part), 0)
