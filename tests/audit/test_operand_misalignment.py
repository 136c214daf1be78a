"""Lists that do not fit the operands, planted in the LLVM example."""

import pytest

from tests.audit.small_ports import HEAD, edited_tern, findings, related

RULE = "operand-misalignment"
ANCHOR = "def : InstRW<[WriteALU], (instrs COPY)>;"
LINE = 66


def with_lines(tmp_path, *lines, edits=()):
    return edited_tern(tmp_path, RULE, ("TernSched2.td", ANCHOR, "\n".join(lines)), *edits)


def inst_rw(classes, names):
    return f"def : InstRW<[{classes}], (instrs {names})>;"


def test_the_example_is_clean(both_terns):
    assert findings(both_terns, RULE) == []


def test_a_base_update_with_the_latency_of_the_load(tmp_path):
    [found] = with_lines(tmp_path, inst_rw("WriteAddress, WriteLoad", "LDWpost"))
    assert (found.severity, found.cpus, related(found)) == ("warning", ["tern2"], ["LDWpost"])
    assert found.subject == "LDWpost on Tern2Model: swapped writes"
    assert found.where.endswith(f"TernSched2.td:{LINE}")
    assert "the base update $next gets WriteLoad (latency 4)" in found.message


@pytest.mark.parametrize(
    "line",
    [
        inst_rw("T2WriteLoadByte, WriteAddress", "LDWpost"),
        inst_rw("WriteMul, ReadDefault, ReadDefault, ReadAddend", "MADDrrr"),
        inst_rw("WriteALU, ReadALU, ReadALU", "ADDrr, ADDri"),
        inst_rw("WriteMul, WriteALU", "MULrr"),
    ],
)
def test_lists_that_fit(tmp_path, line):
    assert with_lines(tmp_path, line) == []


@pytest.mark.parametrize(
    ("line", "kind", "severity"),
    [
        (inst_rw("WriteLoad", "LDWpost"), "def without a write", "note"),
        (inst_rw("WriteALU, WriteMul", "MULrr"), "slowest write on no def", "note"),
        (inst_rw("T2WriteZero, T2WriteDivUnsigned", "DIVSrr"), "swapped writes", "note"),
        (inst_rw("WriteMul, ReadAddend", "MADDrrr"), "read on the wrong use", "warning"),
        (
            inst_rw("WriteMul, ReadDefault, ReadDefault, ReadAddend", "MULrr"),
            "read past the last use",
            "warning",
        ),
    ],
)
def test_slips(tmp_path, line, kind, severity):
    [found] = with_lines(tmp_path, line)
    assert (found.subject.partition(": ")[2], found.severity) == (kind, severity)


def test_a_result_that_costs_nothing(tmp_path):
    slow = "def Slow : SchedWriteRes<[T2Int]> { let Latency = 9; }"
    free = "def Free : SchedWriteRes<[]> { let Latency = 0; }"
    [found] = with_lines(tmp_path, slow, free, inst_rw("Free, Slow", "MULrr"))
    assert found.severity == "warning"
    assert "$rd gets Free (latency 0), while Slow (latency 9) lands on no def" in found.message


def test_the_only_write_lands_on_the_base_update(tmp_path):
    outputs = ("TernInstrInfo.td", "GPR:$rd, GPR:$next", "GPR:$next, GPR:$rd")
    found = with_lines(tmp_path, inst_rw("WriteLoad", "LDWpost"), edits=[outputs])
    assert [(each.subject, each.severity) for each in found] == [
        ("LDWpost on Tern2Model: load's write on the base update", "warning"),
        ("LDWpost on Tern1Model: swapped cycles", "note"),
    ]


def test_a_slip_in_the_own_list_is_at_the_instruction(tmp_path):
    edit = ("TernInstrInfo.td", "[WriteLoad, WriteAddress]", "[WriteAddress, WriteLoad]")
    [found] = edited_tern(tmp_path, RULE, edit)
    assert found.subject == "LDWpost in TernInstrInfo.td: swapped writes"
    assert found.where.endswith("TernInstrInfo.td:39")


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ("[3, 1, 1], [T1Load", "[3], [T1Load", "LDWpost on Tern1Model: def without a cycle"),
        ("[18, 1]", "[18, 1, 1]", "FSQRT on Tern1Model: more cycles than operands"),
    ],
)
def test_operand_cycles(tmp_path, old, new, subject):
    [found] = edited_tern(tmp_path, RULE, ("TernSched1.td", old, new))
    assert (found.subject, found.severity) == (subject, "note")


def test_cycles_that_skip_an_immediate(tmp_path):
    edit = ("TernInstrInfo.td", "(ins GPR:$base, simm12:$step)", "(ins simm12:$step, GPR:$base)")
    [found] = edited_tern(tmp_path, RULE, edit)
    assert "immediates count too. $base has none" in found.message


@pytest.mark.parametrize(("types", "count"), [("alu,store,load", 1), ("alu,load,store", 0)])
def test_gcc_types_against_the_alternatives(described, types, count):
    port = f"""{HEAD}
    (define_register_constraint "r" "GENERAL_REGS")
    (define_memory_constraint "m" "Memory." (match_code "mem"))
    (define_insn "move"
      [(set (match_operand:SI 0 "nonimmediate_operand" "=r,r,m")
            (match_operand:SI 1 "nonimmediate_operand" "r,m,r"))] "" "mov"
      [(set_attr "type" "{types}")])"""
    fault = (
        "In move, alternative 1 loads but has the type store; alternative 2 stores but has the"
        " type load. GCC schedules it as the opposite access."
    )
    assert [each.message for each in findings(described(port), RULE)] == [fault] * count


def test_a_habit_is_one_finding(tmp_path):
    names = ["ADDrr", "ANDrr", "SUBrr", "MULrr", "DIVSrr", "FADD", "FMUL"]
    late = "WriteALU, ReadDefault, ReadDefault, ReadAddend"
    [found] = with_lines(tmp_path, *(inst_rw(late, name) for name in names))
    assert found.subject == "read past the last use on Tern2Model (warnings)"
    assert found.message.endswith("There are 6 more of these lists.")
    assert set(names) <= set(related(found))


@pytest.mark.parametrize(
    ("source", "subjects"),
    [("(not:SI {})", ["= on operand 1 of peek"]), ("(unspec:SI [{}] 1)", [])],
)
def test_an_output_constraint_on_a_source(described, source, subjects):
    value = source.format('(match_operand:SI 1 "memory_operand" "=m")')
    port = f"""{HEAD}
    (define_insn "peek" [(set (match_operand:SI 0 "register_operand" "=r") {value})] "" "peek")"""
    assert [each.subject for each in findings(described(port), RULE)] == subjects
