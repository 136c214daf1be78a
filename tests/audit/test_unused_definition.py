"""Definitions that no instruction comes to."""

from tests.audit.small_ports import (
    FIRST_LINE,
    HEAD,
    edited_tern,
    findings,
    line,
    related,
    reservation,
)

RULE = "unused-definition"
LENIENT = '(automata_option "w")\n'


def subjects(found):
    return {finding.subject: finding.severity for finding in found}


def test_the_examples_are_clean(both_terns):
    assert [each for each in findings(both_terns, RULE) if each.severity != "note"] == []


def test_a_combination_that_no_insn_has_is_one_finding_for_all_cpus(described):
    text = HEAD + "".join(
        reservation(f"{cpu}_alu_load", cpu=cpu, type="alu", memory="load")
        for cpu in ("big", "small")
    )
    (finding,) = findings(described(text + reservation("alu", type="alu")), RULE)
    assert related(finding) == ["big_alu_load", "small_alu_load"]
    assert (line(finding.where), finding.cpus) == (FIRST_LINE, ["big", "small"])


def test_a_type_that_no_insn_has(described):
    text = HEAD.replace("alu,div,", "alu,div,sqrt,") + reservation("root", type="sqrt")
    (finding,) = findings(described(text), RULE)
    assert finding.message == "No insn has type sqrt, so the scheduler never uses root."


def test_used_and_shadowed_reservations_are_silent(described):
    text = HEAD + reservation("div", type="div") + reservation("again", type="div", memory="load")
    assert findings(described(text), RULE) == []


def test_units_and_named_reservations(described):
    text = (
        HEAD + LENIENT + '(define_cpu_unit "idle,barred" "pipe") (exclusion_set "alu" "barred")\n'
    )
    text += '(define_reservation "both" "alu+port") (define_reservation "spare" "alu*2")\n'
    found = findings(described(text + reservation("div", regexp="both", type="div")), RULE)
    assert subjects(found) == {"unit idle": "warning", "reservation spare": "warning"}


def test_variants_writes_and_resources(tmp_path):
    found = edited_tern(
        tmp_path,
        RULE,
        ("TernSched2.td", "def : InstRW<[T2WriteXor, ReadALU, ReadALU], (instrs XORrr)>;", ""),
        ("TernSched2.td", "def T2Float ", "def T2Idle : ProcResource<1>;\ndef T2Float "),
        (
            "TernSched2.td",
            "def T2WriteZero",
            "def T2Any : ProcResGroup<[T2Int1, T2Float]>;\ndef T2WriteZero",
        ),
    )
    assert subjects(found) == {
        "T2WriteXor": "warning",
        "unit T2Idle": "warning",
        "write in TernSched2.td": "note",
    }
    assert related(found[-1]) == ["T2WriteZero"]


def test_a_test_for_a_value_that_its_type_lacks_while_others_go_without(described):
    text = HEAD + reservation("fast", type="alu", memory="load")
    [found] = findings(described(text), RULE)
    assert (found.subject, found.severity) == ("fast", "warning")
    assert found.fix.text == 'in fast, change (eq_attr "memory" "load") to "none"'
