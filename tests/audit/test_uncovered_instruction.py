"""Instructions with no reservation, or no valid class."""

import pytest

from tests.audit.small_ports import (
    FIRST_LINE,
    HEAD,
    edited_tern,
    findings,
    line,
    real_port,
    related,
    reservation,
    with_c,
)

RULE = "uncovered-instruction"
REST = reservation("rest", type="alu,load,store")
OPTIONAL_DIVIDER = (
    HEAD.replace('"" "div"', '"TARGET_DIV" "div"')
    + REST
    + reservation("div", cpu="big", type="div")
)


def summary(found):
    return [(finding.subject, finding.severity) for finding in found]


def test_the_examples_are_clean(both_terns):
    assert [each for each in findings(both_terns, RULE) if each.severity != "note"] == []


def test_a_covered_port_is_silent(described):
    text = HEAD + reservation("div", type="div", memory="none,load") + REST
    assert findings(described(text), RULE) == []


def test_a_type_that_no_reservation_asks_for(described):
    (finding,) = findings(described(HEAD + REST), RULE)
    assert (finding.subject, finding.severity) == ("type=div on every CPU", "warning")
    assert related(finding) == ["div", "divm"]


def test_a_missing_memory_form_is_blamed_on_the_reservation(described):
    text = HEAD + reservation("div_big", cpu="big", type="div", memory="none")
    text += reservation("div_small", cpu="small", type="div") + REST
    (finding,) = findings(described(text), RULE)
    assert (finding.subject, finding.cpus) == ("type=div,memory=load on big", ["big"])
    assert (line(finding.where), related(finding)) == (FIRST_LINE, ["div_big", "divm"])


def test_an_operand_that_may_be_in_memory_counts(described):
    text = HEAD.replace(
        '"none,load" (const_string "none")',
        '"none,load" (if_then_else (match_operand 0 "memory_operand")'
        ' (const_string "load") (const_string "none"))',
    ).replace("[(const_int 1)]", '[(use (match_operand:SI 0 "general_operand" "rm"))]')
    text += reservation("div_reg", type="div", memory="none") + REST
    (finding,) = findings(described(text), RULE)
    assert finding.subject == "type=div,memory=load on every CPU"
    assert related(finding) == ["div_reg", "div", "divm"]


def test_types_missing_on_the_same_cpus_are_one_finding(described):
    text = (
        HEAD
        + reservation("most", type="alu,load")
        + reservation("big", cpu="big", type="div,store")
    )
    assert [each.subject for each in findings(described(text), RULE)] == ["type=div,store on small"]


def test_a_gap_that_depends_on_c_is_a_note(described):
    text = HEAD + reservation("div", type="div", test='(match_test "fast_div")') + REST
    assert summary(findings(described(text), RULE)) == [("type=div in part on every CPU", "note")]


def test_an_insn_that_is_only_split_is_a_note(described):
    text = HEAD.replace('"" "div"', '"" "#"') + REST
    assert summary(findings(described(text), RULE)) == [("type=div on every CPU", "note")]


def test_a_cpu_may_lack_a_whole_feature(described):
    [found] = findings(described(OPTIONAL_DIVIDER), RULE)
    assert (found.subject, found.severity) == ("type=div on small", "note")
    assert "If the port's C asserts insn_has_dfa_reservation_p, GCC crashes" in found.message


@pytest.mark.parametrize(
    ("statement", "expected"),
    [("gcc_assert (insn_has_dfa_reservation_p (insn));", ["warning"]), ("", ["note"])],
)
def test_in_a_port_that_asserts_it_may_not(tmp_path, statement, expected):
    hook = f"static int issue (rtx insn)\n{{\n  {statement}\n}}\n"
    hook += "#define TARGET_SCHED_VARIABLE_ISSUE issue\n"
    with with_c(tmp_path, OPTIONAL_DIVIDER, hook) as database:
        found = findings(database, RULE)
    assert [each.severity for each in found] == expected
    assert ("GCC crashes at the assertion in issue" in found[0].message) == bool(statement)


def test_every_cpu_has_an_insn_without_a_condition(described):
    [found] = findings(described(OPTIONAL_DIVIDER.replace("TARGET_DIV", "")), RULE)
    assert (found.subject, found.severity) == ("type=div on small", "warning")


def test_other_models_do_not_vouch_for_a_feature(described):
    text = OPTIONAL_DIVIDER.replace('"big,small"', '"a,b,c,d,big,small"')
    text += "".join(reservation(f"div_{cpu}", cpu=cpu, type="div") for cpu in "abcd")
    assert summary(findings(described(text), RULE)) == [("type=div on small", "note")]


def test_an_instrw_that_misses_a_form(tmp_path):
    (finding,) = edited_tern(
        tmp_path,
        RULE,
        (
            "TernSched2.td",
            "def : WriteRes<WriteLoad, [T2Memory]> { let Latency = 4; }",
            "def : WriteRes<WriteLoad, []> { let Unsupported = true; }",
        ),
        ("TernSched2.td", "(instrs LDB)", "(instrs LDB, FLD, LDWpost)"),
    )
    assert (finding.subject, finding.severity) == ("WriteLoad on Tern2Model", "warning")
    assert (line(finding.where), related(finding)) == (34, ["WriteLoad", "LDW"])


def test_a_missing_itinerary_entry(tmp_path):
    entry = "InstrItinData<IIC_Branch,   [InstrStage<1, [T1Issue]>]>,"
    (finding,) = edited_tern(tmp_path, RULE, ("TernSched1.td", entry, ""))
    assert (finding.subject, related(finding)) == ("IIC_Branch on Tern1Model", ["BEQ", "JMP"])


def test_the_e500_has_spe_but_no_64_bit_conversions(real):
    found = findings(real("llvm/PowerPC"), RULE)
    [sure] = (each for each in found if each.severity == "warning" and each.cpus == ["e500"])
    assert "EFSADD" in related(sure)
    assert "FCFID" not in related(sure)


def test_riscv_has_no_reservation_for_bitmanip(real):
    assert real_port(real, "riscv", RULE)["type=bitmanip on every CPU"].severity == "warning"


def test_an_alternative_that_the_cpu_cannot_enable_is_exempt(real):
    """K8 has no reservation for the AVX alternative of cvtsi2ss, and no AVX either."""
    rows = real("gcc/i386").audit(cpu="k8", rules=RULE)
    warned = {name for row in rows if row.severity == "warning" for name in related(row)}
    assert warned
    assert "sse_cvtsi2ss" not in warned


def test_a_long_list_of_types_is_cut_in_the_message_and_whole_in_the_subject(described):
    types = [f"t{number:02}" for number in range(15)]
    text = HEAD.replace("load,store", ",".join(["load,store", *types]))
    for number, name in enumerate(types, 10):
        text += f'(define_insn "{name}" [(const_int {number})] "" "x" [(set_attr "type" "{name}")])'
    [found] = findings(described(text + reservation("all", type="alu,div,load,store")), RULE)
    assert ",".join(types) in found.subject
    assert "t10,t11 (3 more), so the scheduler" in found.message
