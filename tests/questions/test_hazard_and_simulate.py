"""How the two pipeline questions treat terms, CPUs, conditions and chains."""

import pytest

from mddb import QueryError
from mddb.questions.simulate import MAX_INSTRUCTIONS
from tests.timing.descriptions import delay, issues, port

INSNS = """
(define_insn "move" [(set (match_operand:SI 0 "" "=r,r") (match_operand:SI 1 "" "r,m"))] "" ""
  [(set_attr "type" "quick,slow")])
(define_insn "varies" [(const_int 0)] "" ""
  [(set (attr "type")
        (if_then_else (match_test "far_p (insn)") (const_string "slow") (const_string "quick")))])
(define_insn "bare" [(const_int 1)] "" "")
"""


@pytest.fixture
def insns(described):
    return described(port({"slow": "a*3", "quick": "a"}, INSNS))


def test_a_hazard_has_a_row_for_each_pair_of_outcomes(insns):
    assert [(row.when, row.delay) for row in insns.hazard("varies", "varies")] == [
        ("far_p (insn) && (second: far_p (insn))", 3),
        ("far_p (insn)", 3),
        ("second: far_p (insn)", 1),
        (None, 1),
    ]
    assert delay(insns, "varies", "quick", assume=["!far_p"]) == (1, ["a"], "busy")
    rows = insns.hazard("move", "quick")
    assert [(row.first_alternative, row.delay) for row in rows] == [(0, 1), (1, 3)]


def test_an_insn_without_a_reservation_takes_no_units(insns):
    assert [(row.delay, row.via) for row in insns.hazard("slow", "bare")] == [(0, "fallback")]


def test_a_condition_that_was_taken_is_shown(insns):
    taken = insns.simulate("varies", "quick")
    assert [(row.class_, row.when, row.issue) for row in taken] == [
        ("slow", "far_p (insn)", 0),
        ("quick", None, 3),
    ]
    assert taken.notes[0].endswith("give --assume '!far_p (insn)'")
    settled = insns.simulate("varies", "quick", assume=["!far_p (insn)"])
    assert [row.issue for row in settled] == [0, 1]
    assert settled.notes == ["gcc/port shows no issue rate for port, so only units limit issue"]


def test_an_alternative_that_was_taken_is_noted(insns):
    assert "took move #0 (quick), not move #1 (slow)" in insns.simulate("move").notes[0]


def test_explain_follows_the_wait(gcc_tern):
    (row,) = gcc_tern.hazard("tern1_div", "tern1_mul", explain=True)
    assert [step.text for step in row.steps[-2:]] == [
        "in cycles 1-16, it waits for tern1_muldiv",
        "tern1_mul issues in cycle 17 and takes tern1_issue (17), tern1_muldiv (18-19)",
    ]


def test_several_models_need_a_cpu(gcc_tern):
    with pytest.raises(QueryError, match="--cpu:\n  gcc/tern: tern1, tern2"):
        gcc_tern.simulate("load", "alu")
    assert issues(gcc_tern, "load alu", cpu="tern1") == [0, 1]
    assert issues(gcc_tern, "load alu", cpu="tern2") == [0, 0]


def test_classes_that_no_cpu_has_together_are_answered(gcc_tern):
    rows = gcc_tern.simulate("tern1_div", "tern2_div", "tern1_mul")
    assert [(row.issue, row.cpus) for row in rows] == [(0, []), (0, []), (17, [])]
    assert [(row.delay, row.cpus) for row in gcc_tern.hazard("tern1_div", "tern2_div")] == [(0, [])]


def test_a_guard_is_false_unless_assumed(gcc_tern):
    plain = gcc_tern.simulate("tern1_mul", chain=True, repeat=3)
    assert [(row.issue, row.cause) for row in plain] == [(0, None), (4, "result"), (8, "result")]
    assert plain.notes[0].startswith("took tern_accumulator_p as false")
    assumed = issues(gcc_tern, "tern1_mul", chain=True, repeat=3, assume=["tern_accumulator_p"])
    assert assumed == [0, 2, 4]


def test_a_chain_still_waits_for_units(insns):
    second = insns.simulate("slow", chain=True, repeat=2)[1]
    assert (second.stall, second.latency, second.cause, second.units) == (3, 2, "busy", ["a"])


def test_a_run_has_a_limit(gcc_tern):
    assert issues(gcc_tern, "tern1_div", repeat=MAX_INSTRUCTIONS)[-1] == 17 * (MAX_INSTRUCTIONS - 1)
    with pytest.raises(QueryError, match="the limit is 10,000"):
        gcc_tern.simulate("tern1_div", repeat=10**12)
    with pytest.raises(QueryError, match="nothing to simulate"):
        gcc_tern.simulate("tern1_div", repeat=0)


def test_units_that_an_excerpt_does_not_show_are_unknown(described):
    db = described(
        'cpu.md:1:(define_insn_reservation "whole" 1 (eq_attr "type" "x") "a*2")\n'
        'cpu.md:9:(define_insn_reservation "cut" 3\n',
        "hits.txt",
    )
    assert delay(db, "whole", "cut") == (None, None, "unknown")
    with pytest.raises(QueryError, match="does not show the units of cut"):
        db.simulate("cut")


def test_llvm_notes_out_of_order_cores_and_broken_chains(both_terns):
    rows = both_terns.simulate("LDW", "STW", "ADDrr", source="llvm/Tern", cpu="tern2", chain=True)
    assert [row.latency for row in rows] == [None, 4, None]
    assert "llvm-mca" in rows.notes[0]
    assert rows.notes[1].startswith("no register leads from STW to ADDrr")


def test_llvm_classes_of_two_models_are_answered(both_terns):
    rows = both_terns.simulate("IIC_Div", "WriteDiv", "WriteDiv")
    assert [(row.issue, row.cpus) for row in rows] == [(0, []), (0, []), (10, [])]


def test_a_hazard_keeps_to_the_issue_rate_of_each_cpu(real):
    """The Cortex-A53's automaton has two slots, and the A35, which shares it, issues one insn."""
    db = real("gcc/aarch64")
    rows = db.hazard("alu", "alu", cpu=["cortex-a35", "cortex-a53"], explain=True)
    assert [(row.cpus, row.delay, row.cause) for row in rows] == [
        (["cortex-a35"], 1, "issue rate"),
        (["cortex-a53"], 0, None),
    ]
    assert [row.issue for row in db.simulate("alu", "alu", cpu="cortex-a35")] == [0, 1]
    (held,) = [step for step in rows[0].steps if "issue rate" in step.text]
    assert held.where.path.endswith("aarch64.cc")


def test_the_issue_rate_applies_without_a_cpu(real):
    db = real("gcc/aarch64")
    delays = {cpu: row.delay for row in db.hazard("alu", "alu") for cpu in row.cpus}
    assert (delays["cortex-a35"], delays["cortex-a53"]) == (1, 0)
    assert db.hazard("cortex_a53_alu", "cortex_a53_alu")[0].delay == 0
    with pytest.raises(QueryError, match="issue rate differs among"):
        db.simulate("alu", "alu", cpu=["cortex-a35", "cortex-a53"])


def test_never_is_not_said_of_the_ports_hooks(real):
    rows = real("gcc/mips").hazard("alu", "alu", cpu="loongson2e")
    assert [(row.delay, row.cause) for row in rows] == [(None, "never")]
    assert any("automata alone" in note for note in rows.notes)


def test_a_hazard_names_the_write_that_holds_the_units(real):
    rows = real("llvm/ARM").hazard("fdiv", "fdiv", cpu="cortex-m7")
    assert {(row.first, row.where.line) for row in rows} == {
        ("WriteFPDIV32", 139),
        ("WriteFPDIV64", 140),
    }
