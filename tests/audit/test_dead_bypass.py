import pytest

from tests.audit.small_ports import (
    FIRST_LINE,
    HEAD,
    edited_tern,
    findings,
    line,
    related,
    reservation,
)

RULE = "dead-bypass"
PORT = HEAD + "".join(
    reservation(f"{cpu}_{kind}", 2, cpu=cpu, type=kind)
    for cpu in ("big", "small")
    for kind in ("alu", "store")
)
HIDDEN = reservation("hidden", cpu="big", type="alu")


def test_ends_that_share_no_cpu(described):
    [found] = findings(described(PORT + '(define_bypass 1 "big_alu" "small_store")'), RULE)
    assert (found.subject, found.severity) == ("big_alu -> small_store", "warning")
    assert (line(found.where), related(found)) == (FIRST_LINE + 4, ["big_alu", "small_store"])


@pytest.mark.parametrize(
    ("producers", "consumers"),
    [("big_alu,small_alu", "big_store,small_store"), ("big_alu", "*"), ("big_alu,hidden", "big_*")],
)
def test_near_misses(described, producers, consumers):
    bypass = f'(define_bypass 1 "{producers}" "{consumers}")'
    assert findings(described(PORT + HIDDEN + bypass), RULE) == []


def test_bypasses_with_one_dead_end_are_one_finding(described):
    text = '(define_bypass 1 "hidden" "big_store") (define_bypass 1 "big_alu" "hidden" "early_p")'
    [found] = findings(described(PORT + HIDDEN + text), RULE)
    assert related(found) == ["hidden", "hidden -> big_store", "big_alu -> hidden if early_p"]


def test_one_name_of_another_cpu_is_a_note(described):
    [found] = findings(described(PORT + '(define_bypass 1 "big_alu" "big_alu,small_store")'), RULE)
    assert (found.subject, found.severity) == ("stray small_store", "note")


def test_an_end_that_is_not_shown_is_not_judged(described):
    text = reservation("big_alu", cpu="big", type="alu") + '(define_bypass 1 "big_alu" "other")'
    assert findings(described(text), RULE) == []


def test_a_write_that_is_aliased_does_not_forward(tmp_path):
    edit = "TernSched2.td", "1, [WriteLoad]>", "1, [WriteLoad, WriteShift]>"
    [found] = edited_tern(tmp_path, RULE, edit)
    assert (found.subject, found.severity) == ("ReadALU on Tern2Model", "warning")
    assert (line(found.where), related(found)) == (45, ["ReadALU", "WriteShift"])
    assert "resolves to T2Write_2cyc_Int0" in found.message


def test_it_forwards_if_the_target_of_the_alias_is_listed_too(tmp_path):
    edit = "TernSched2.td", "1, [WriteLoad]>", "1, [WriteShift, T2Write_2cyc_Int0]>"
    assert edited_tern(tmp_path, RULE, edit) == []


def test_an_advance_after_a_write_that_nothing_has_is_a_note(tmp_path):
    edit = "TernSched2.td", "1, [WriteLoad]>", "1, [WriteFSqrt]>"
    [found] = edited_tern(tmp_path, RULE, edit)
    assert (found.severity, related(found)) == ("note", ["ReadALU"])


def test_an_itinerary_bypass_that_nothing_writes(tmp_path):
    [found] = edited_tern(
        tmp_path,
        RULE,
        ("TernSched1.td", "1], [T1LoadBypass]>", "1]>"),
        ("TernSched1.td", "  [T1LoadBypass]>", "  []>"),
        ("TernSched1.td", "[T1LoadBypass, T1LoadBypass]", "[]"),
    )
    assert (found.subject, found.cpus) == ("T1LoadBypass without writes", ["tern1"])


def test_the_examples_have_none(both_terns):
    assert findings(both_terns, RULE) == []
