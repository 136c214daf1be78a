import os
import shutil

import pytest

from mddb import Database, QueryError
from tests.commands import ROOT

PORT = """\
(define_attr "type" "fetch,arith,none" (const_string "none"))
(define_automaton "a")
(define_cpu_unit "u" "a")
(define_insn_reservation "fetch" 5 (eq_attr "type" "fetch") "u")
(define_insn_reservation "arith" 1 (eq_attr "type" "arith") "u")
(define_bypass 4 "fetch" "ar*")
(define_bypass 2 "fetch" "arith" "early_p")
(define_bypass 7 "fetch" "arith" "late_p")
(define_insn "either" [(unspec [(match_operand:SI 0 "nonimmediate_operand" "rm")] 0)] "" "x"
  [(set (attr "type") (if_then_else (match_operand 0 "memory_operand")
                                    (const_string "fetch") (const_string "arith")))])
(define_insn "optional" [(unspec [(const_int 0)] 1)] "" "y"
  [(set (attr "type") (if_then_else (match_test "TARGET_FAR")
                                    (const_string "fetch") (const_string "arith")))])
(define_insn "uncovered" [(unspec [(const_int 0)] 2)] "" "z")
"""


@pytest.fixture
def db(described):
    return described(PORT)


def outcomes(rows):
    return [(row.latency, row.when, row.via) for row in rows]


def test_guards_are_tested_in_order_before_the_unguarded_bypass(db):
    rows = db.pair_latency("fetch", "arith")
    assert outcomes(rows) == [
        (2, "early_p", "bypass"),
        (7, "late_p", "bypass"),
        (4, None, "bypass"),
    ]
    assert [row.where for row in rows] == ["port.md:7", "port.md:8", "port.md:6"]


def test_bypass_lists_the_rules_alone(db):
    rows = db.bypass("class:*", "class:*")
    assert [(row.latency, row.guard, row.default) for row in rows] == [
        (2, "early_p", 5),
        (7, "late_p", 5),
        (4, None, 5),
    ]
    assert db.bypass("arith", "fetch") == []
    assert [(r.latency, r.via) for r in db.bypass("arith", "fetch", unbypassed=True)] == [
        (1, "default")
    ]


@pytest.mark.parametrize(
    ("assume", "expected"),
    [
        (["early_p"], [(2, None)]),
        (["late_p"], [(2, "early_p"), (7, None)]),
        (["!early_p", "!late_p"], [(4, None)]),
    ],
)
def test_assume(db, assume, expected):
    rows = db.pair_latency("fetch", "arith", assume=assume)
    assert [(row.latency, row.when) for row in rows] == expected


def test_an_assumption_that_settles_nothing_is_reported(db):
    notes = db.pair_latency("fetch", "arith", assume=["erly_p"]).notes
    assert notes == ["warning: no condition in this answer is called erly_p"]


def test_contradictory_assumptions_are_refused(db):
    with pytest.raises(QueryError, match="both true and false"):
        db.pair_latency("fetch", "arith", assume=["early_p", "!early_p"])


def test_the_consumers_operands_are_not_the_producers(db):
    rows = db.pair_latency("either", "either", assume=["!early_p", "!late_p"])
    assert [(row.latency, row.when) for row in rows] == [
        (5, "MEM_P (operands[0]) && (consumer: MEM_P (operands[0]))"),
        (4, "MEM_P (operands[0])"),
        (1, None),
    ]


def test_an_option_has_one_value_for_both_ends(db):
    assert outcomes(db.pair_latency("optional", "optional")) == [
        (5, "TARGET_FAR", "default"),
        (1, None, "default"),
    ]


def test_an_insn_without_a_reservation_costs_nothing(db):
    assert outcomes(db.latency("uncovered")) == [(0, None, "fallback")]
    assert outcomes(db.pair_latency("uncovered", "arith")) == [(0, None, "fallback")]


def test_a_producer_with_bypasses_costs_nothing_into_an_insn_without_a_reservation(db):
    assert outcomes(db.pair_latency("fetch", "uncovered")) == [(0, None, "fallback")]
    assert outcomes(db.pair_latency("arith", "uncovered")) == [(1, None, "default")]


def test_explain_walks_from_the_insn_to_the_bypass(db):
    row, _ = db.pair_latency("either", "arith", assume=["early_p"], explain=True)
    assert [step.where for step in row.steps] == [
        "port.md:9",
        "port.md:10",
        "port.md:4",
        "port.md:7",
    ]


def test_chain_keeps_its_guard_visible(gcc_tern):
    (row,) = gcc_tern.latency("tern1_mul")
    assert (row.latency, row.chain, row.chain_if) == (4, 4, {"tern_accumulator_p": 2})
    assert gcc_tern.latency("tern1_mul", assume=["tern_accumulator_p"])[0].chain == 2


def test_guards_and_the_cost_hook_come_with_their_c_lines(described, tmp_path):
    (tmp_path / "port").mkdir()
    (tmp_path / "port/port.cc").write_text(
        "bool\nearly_p (rtx_insn *a, rtx_insn *b)\n{\n}\n"
        "static int\ntweak (int cost)\n{\n}\n#define TARGET_SCHED_ADJUST_COST tweak\n"
    )
    row = described(PORT).pair_latency("fetch", "arith")[0]
    assert row.guard_where == "port.cc:2"
    assert row.note == "declared cost; tweak (port.cc:6) may change it for some instructions"


def test_a_changed_file_makes_the_source_stale(db, tmp_path):
    file = tmp_path / "port/port.md"
    os.utime(file, (1, 1))
    assert not db.sources()[0].stale
    file.write_text(PORT.replace('"fetch" 5', '"fetch" 6'))
    db.allow_stale = True
    answer = db.latency("fetch")
    assert answer[0].latency == 5
    assert answer.notes == ["warning: gcc/port is stale (port.md changed); run `mddb ingest`"]
    db.ingest()
    assert db.latency("fetch")[0].latency == 6


def test_an_insns_own_condition_settles_its_tests(described):
    db = described(PORT.replace('1)] "" "y"', '1)] "!TARGET_FAR && optimize" "y"'))
    assert outcomes(db.latency("optional")) == [(1, None, "default")]


def test_one_alternative_can_be_named(gcc_tern):
    assert [(r.alternative, r.class_) for r in gcc_tern.latency("*movsi#2", cpu="tern1")] == [
        (2, "tern1_load")
    ]


def test_a_name_as_written_stands_for_its_copies(gcc_tern):
    rows = gcc_tern.latency("zero_extend<mode>si2#0", cpu="tern1")
    assert [row.producer for row in rows] == ["zero_extendqisi2", "zero_extendhisi2"]


def variant_of_tern1(name, latency, types, ports):
    tests = f'(eq_attr "cpu" "tern1") (eq_attr "type" "{types}") (match_test "ports == {ports}")'
    return f'(define_insn_reservation "{name}" {latency} (and {tests}) "tern1_issue")\n'


def test_a_role_does_not_pair_two_variants_of_a_cpu(tmp_path):
    port = shutil.copytree(ROOT / "examples/gcc/tern", tmp_path / "tern")
    with (port / "tern.md").open("a") as main:
        main.write('(include "variants.md")')
    text = (port / "tern1.md").read_text()
    (port / "tern1.md").write_text(text[: text.index("(define_insn_reservation")])
    (port / "variants.md").write_text(
        "".join(
            variant_of_tern1(f"{ports}_{types}", 2, types, ports)
            for ports in ("TWO", "THREE")
            for types in ("load", "alu")
        )
    )
    with Database(tmp_path / "mddb.sqlite") as db:
        db.ingest(port)
        pairs = [
            (row.producer, row.consumer) for row in db.pair_latency("load", "alu", cpu="tern1")
        ]
    assert pairs == [("TWO_load", "TWO_alu"), ("THREE_load", "THREE_alu")]


OVERLAPPING = """\
(define_attr "type" "alu,load,mul,none" (const_string "none"))
(define_automaton "a") (define_cpu_unit "u" "a")
(define_insn_reservation "first" 4 (eq_attr "type" "load,mul") "u")
(define_insn_reservation "second" 2
  (ior (eq_attr "type" "load,alu") (and (eq_attr "type" "mul") (match_test "TARGET_FAST"))) "u")
(define_insn_reservation "third" 3 (eq_attr "type" "alu") "u")
(define_insn "ld" [(const_int 1)] "" "ld" [(set_attr "type" "load")])
(define_insn "mul" [(const_int 2)] "" "mul" [(set_attr "type" "mul")])
(define_insn "other" [(const_int 3)] "" "o")
"""


def test_a_bypass_of_a_reservation_that_lost_still_makes_gcc_ask_insn_latency(described):
    db = described(OVERLAPPING + '(define_bypass 1 "second" "second")')
    assert outcomes(db.pair_latency("ld", "other")) == [(0, None, "fallback")]
    assert outcomes(db.pair_latency("ld", "ld")) == [(4, None, "default")]
    assert outcomes(db.pair_latency("mul", "other")) == [
        (0, "TARGET_FAST", "fallback"),
        (4, None, "default"),
    ]


def test_a_bypass_of_a_reservation_that_does_not_match_changes_nothing(described):
    db = described(OVERLAPPING + '(define_bypass 1 "third" "second")')
    assert outcomes(db.pair_latency("ld", "other")) == [(4, None, "default")]


def test_a_blank_before_a_comma_hides_a_bypass(described):
    db = described(OVERLAPPING + '(define_bypass 1 "first ,third" "first")')
    assert outcomes(db.pair_latency("ld", "ld")) == [(4, None, "default")]
    assert outcomes(db.pair_latency("ld", "other")) == [(4, None, "default")]
    assert [row.producer for row in db.bypass("class:*", "class:*")] == ["third"]


def test_a_hidden_bypass_applies_where_another_bypassed_reservation_matches(described):
    db = described(OVERLAPPING + '(define_bypass 1 "first ,second" "first")')
    assert outcomes(db.pair_latency("ld", "ld")) == [(1, None, "bypass")]


def test_a_blank_at_the_end_of_a_reservations_name_need_not_be_typed(described):
    db = described(OVERLAPPING.replace('"third"', '"third\t"') + '(define_bypass 1 "first" "th*")')
    for typed in ("third", "third\t"):
        assert outcomes(db.pair_latency("first", typed)) == [(1, None, "bypass")]
        assert not any("word" in note for note in db.pair_latency("first", typed).notes)


def test_a_role_names_the_option_that_gives_it_each_reservation(real):
    def loads(**options):
        rows = real("gcc/sparc").pair_latency("load", "alu", cpu="leon", **options)
        return [(row.producer, row.only_if) for row in rows]

    assert loads() == [("leon_load", "!sparc_fix_ut699"), ("ut699_load", "sparc_fix_ut699")]
    assert loads(assume=["sparc_fix_ut699"]) == [("ut699_load", None)]
    assert {row.only_if for row in real("gcc/sparc").latency("load", cpu="niagara")} == {None}


def test_two_lines_that_one_insn_prints_say_so(real):
    def told(back_end, cpu, *lines):
        notes = real(back_end).pair_latency(*lines, cpu=cpu).notes
        return [note for note in notes if "as one insn" in note]

    (note,) = told("gcc/aarch64", "neoverse-n1", "aese v0.16b, v1.16b", "aesmc v0.16b, v0.16b")
    assert "*aarch64_crypto_aese_fused" in note
    assert not told("gcc/i386", "haswell", "mov eax, ebx", "add eax, ecx")
