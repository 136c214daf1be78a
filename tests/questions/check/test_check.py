"""``check`` on the example cores."""

import json
import shutil

import pytest

from mddb import QueryError
from tests.commands import ROOT, run
from tests.ingest.timing_table.samples import benchmark

EXAMPLE = "examples/tern1.csv"


def table(*rows):
    return "instruction;latency;throughput;consumer\n" + "\n".join(rows)


def checked(db, row, cpu="tern1", source="gcc", **options):
    [result] = db.check(text=table(row), cpu=cpu, source=source, **options)
    return result


def said(db, text, *arguments):
    return run(db.path, "check", "-", "--cpu", "tern1", *arguments, stdin=text, cwd=ROOT)


@pytest.mark.parametrize(
    ("row", "verdict", "model", "where"),
    [
        ("mul r1, r2, r3;4", "same", [4], "tern1.md:22"),
        ("mul r1, r2, r3;3", "differs", [4], "tern1.md:22"),
        ("mul r1, r2, r3;;2", "same", [2], "tern1.md:22"),
        ("div;6-18", "same", [18], "tern1.md:27"),
        ("div;6-17", "differs", [18], "tern1.md:27"),
        ("tern1_fadd;4", "same", [4], "tern1.md:37"),
        ("madd r1, r2, r3;4(2)", "same", [4], "tern1.md:22"),
        ("madd r1, r2, r3;4(1)", "differs", [4], "tern1.md:56"),
        ("madd r1, r2, r3;5(2)", "differs", [4], "tern1.md:22"),
        ("lw r1, 0(r2);2;;add r3, r1, r1", "ambiguous", [2, 3], "tern1.md:12"),
        ("load;1;;alu", "differs", [2, 3], "tern1.md:12"),
        ("*movsi;3", "ambiguous", [1, 3], "tern1.md:7"),
        ("class:tern1_f*;4", "differs", [4, 5, 24], "tern1.md:42"),
        ("popcnt r1, r2;1", "unmatched", [], None),
        ("tern2_alu;1", "unmatched", [], None),
        ("load;3;;popcnt", "unmatched", [], None),
    ],
)
def test_verdicts_for_gcc(gcc_tern, row, verdict, model, where):
    result = checked(gcc_tern, row)
    assert (result.verdict, result.model, result.where) == (verdict, model, where)
    assert (result.message is None) == (verdict == "same")


@pytest.mark.parametrize(
    ("row", "verdict", "model", "where"),
    [
        ("WriteMul;3", "same", [3], "TernSched2.td:32"),
        ("LDB;4", "differs", [5], "TernSched2.td:49"),  # the write is its own
        ("madd;4(1)", "same", [4], "TernSched2.td:32"),
        ("madd;4(2)", "differs", [4], "TernSched2.td:46"),
        ("WriteMul;3(1)", "unmatched", [3], "TernSched2.td:32"),
        ("load;3;;alu", "same", [3], "TernSched2.td:45"),
        ("DIVU;;9", "same", [9], "TernSched2.td:53"),
    ],
)
def test_verdicts_for_llvm(both_terns, row, verdict, model, where):
    result = checked(both_terns, row, "tern2", "llvm")
    assert (result.verdict, result.model, result.where) == (verdict, model, where)


def test_an_open_guard_is_ambiguous_until_it_is_settled(gcc_tern):
    row = "load;2;;alu"
    assert checked(gcc_tern, row).verdict == "ambiguous"
    assert checked(gcc_tern, row, assume="tern_word_load_p").verdict == "same"
    assert checked(gcc_tern, row, assume="!tern_word_load_p").verdict == "differs"


def test_the_tolerance(gcc_tern):
    assert checked(gcc_tern, "mul;3.5", tolerance=0.5).verdict == "same"
    assert checked(gcc_tern, "mul;4.6", tolerance=0.5).verdict == "differs"
    for tolerance in -1, float("nan"):
        with pytest.raises(QueryError, match="tolerance"):
            checked(gcc_tern, "mul;4", tolerance=tolerance)


def test_the_compilers_fallback_is_never_an_agreement(described, tmp_path):
    shutil.copytree(ROOT / "examples/gcc/tern", tmp_path / "port")
    core = tmp_path / "port/tern1.md"
    core.write_text(core.read_text().replace('"type" "div"', '"type" "fdiv"'))
    db = described((tmp_path / "port/tern.md").read_text(), "port/tern.md")
    assert checked(db, "divsi3;0").verdict == "unmatched"
    result = checked(db, "divsi3;18")
    assert (result.verdict, result.model) == ("differs", [0])
    assert result.message.startswith("has no timing")


def test_each_compiler_answers_even_if_it_matches_nothing(both_terns):
    rows = both_terns.check(text=table("tern2_mul;3"), cpu="tern2")
    assert [(row.source, row.verdict) for row in rows] == [
        ("gcc/tern", "same"),
        ("llvm/Tern", "unmatched"),
    ]


def test_a_cpu_is_needed(gcc_tern):
    with pytest.raises(QueryError, match="give --cpu"):
        gcc_tern.check(text=table("mul;4"))


@pytest.mark.parametrize(
    ("instructions", "value", "mode", "verdict", "model"),
    [
        (["MULrr R1 R1 R2"], 3.12, "latency", "same", [3]),
        (["MULrr R1 R1 R2"], 3.2, "latency", "differs", [3]),
        (["MULrr R1 R2 R3", "MULrr R4 R2 R3"], 1.01, "inverse_throughput", "same", [1]),
        (["XORrr R1 R1 R1"], 1, "latency", "differs", [0]),  # the operands choose the variant
        (["XORrr R1 R1 R2"], 1, "latency", "same", [1]),
        (["MADDrrr R1 R2 R3 R1"], 4, "latency", "differs", [1]),  # through the addend alone
        (["MULrr R1 R2 R2", "ADDrr R2 R1 R1"], 2, "latency", "same", [4]),
        (["MULrr R1 R2 R2", "ADDrr R2 R1 R1"], 1, "inverse_throughput", "unmatched", []),
        (["POPCNT R1 R1"], 1, "latency", "unmatched", []),
    ],
)
def test_measurements(both_terns, instructions, value, mode, verdict, model):
    rows = both_terns.check(text=benchmark(instructions, value, mode), cpu="tern2")
    assert [(row.source, row.verdict, row.model) for row in rows] == [("llvm/Tern", verdict, model)]
    assert any("within 0.1 cycles plus 2%" in note for note in rows.notes)


def test_measurements_of_another_cpu_are_warned_of(both_terns):
    rows = both_terns.check(text=benchmark(["MULrr R1 R1 R2"], 3, cpu="tern1"), cpu="tern2")
    assert "warning: text has measurements of tern1" in rows.notes


def test_differences_are_grouped_by_line_and_the_largest_comes_first(gcc_tern):
    result = said(gcc_tern, table("div;17", "mul;3", "popcnt;1;1", "madd;3", "alu;1"))
    assert result.stdout.splitlines() == [
        "where        difference                               row         instruction",
        "tern1.md:22  gives latency 4 where the table has 3    stdin:3, 5  mul",
        "tern1.md:27  gives latency 18 where the table has 17  stdin:2     div",
        "stdin:4: popcnt is not matched: no instruction or class of this CPU fits the term",
        "1 agrees, 3 differ because of 2 lines, 2 not matched",
    ]


def test_many_unmatched_rows_are_counted_and_can_be_listed(gcc_tern):
    text = table(*(f"popcnt{width};1" for width in range(9)))
    assert "popcnt" not in said(gcc_tern, text).stdout
    assert said(gcc_tern, text, "--unmatched").stdout.count("is not matched") == 9


@pytest.mark.parametrize(
    ("row", "status"), [("mul;4", 0), ("mul;3", 1), ("popcnt;1", 1), ("mul;20-May", 2)]
)
def test_the_exit_status(gcc_tern, row, status):
    assert said(gcc_tern, table("alu;1", row), "--format", "markdown").returncode == status


def test_diagnostics_open_in_an_editor(gcc_tern):
    result = run(gcc_tern.path, "check", EXAMPLE, "--cpu", "tern1", "--format", "gcc", cwd=ROOT)
    assert result.stdout.splitlines() == [
        "examples/gcc/tern/tern1.md:22: warning: gives latency 4 where the table has 3 [differs]",
        "examples/tern1.csv:7: note: mul r1, r2, r3",
        "examples/tern1.csv:8: note: madd r1, r2, r3",
    ]


def test_a_batch_takes_words_and_json(gcc_tern):
    call = {"command": "check", "table": EXAMPLE, "cpu": "tern1", "tolerance": 1}
    lines = f"check {EXAMPLE} --cpu tern1 --tolerance 1\n{json.dumps(call)}\n"
    first, second = run(gcc_tern.path, "batch", stdin=lines, cwd=ROOT).stdout.splitlines()
    assert first == second
    assert {row["verdict"] for row in json.loads(first)["rows"]} == {"same"}
