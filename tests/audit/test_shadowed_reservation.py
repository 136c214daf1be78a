import pytest

from tests.audit.small_ports import (
    FIRST_LINE,
    HEAD,
    findings,
    line,
    real_port,
    related,
    reservation,
)

RULE = "shadowed-reservation"
DIV = reservation("div", 12, type="div")
DIV_LOAD = reservation("div_load", 15, type="div", memory="load")


@pytest.mark.parametrize("head", [HEAD, "\n" * (FIRST_LINE - 1)], ids=["whole", "partial"])
def test_a_general_reservation_hides_a_special_one_below_it(described, head):
    [found] = findings(described(head + DIV + DIV_LOAD), RULE)
    assert (found.subject, found.severity) == ("div_load", "warning")
    assert line(found.where) == FIRST_LINE + 1
    assert [(each.name, line(each.where)) for each in found.related] == [("div", FIRST_LINE)]
    assert "div_load (latency 15) is never chosen: div (latency 12) comes first" in found.message


def test_the_special_one_may_come_first(described):
    assert findings(described(HEAD + DIV_LOAD + DIV), RULE) == []


def test_a_fallback_that_serves_one_cpu_is_alive(described):
    own = reservation("big_div", cpu="big", type="div")
    assert findings(described(HEAD + own + DIV), RULE) == []


def test_several_reservations_can_hide_one_between_them(described):
    text = "".join(reservation(f"{cpu}_div", cpu=cpu, type="div") for cpu in ("big", "small"))
    [found] = findings(described(HEAD + text + DIV), RULE)
    assert (found.subject, related(found)) == ("div", ["big_div", "small_div"])


def test_an_overlap_that_is_not_needed_is_not_blamed(described):
    odd = reservation("odd", test='(match_test "odd_p (insn)")')
    [found] = findings(described(HEAD + odd + DIV + DIV_LOAD), RULE)
    assert related(found) == ["div"]


def test_one_reservation_that_hides_several_is_one_finding(described):
    text = reservation("any", type="div,load") + DIV + reservation("load", 3, type="load")
    [found] = findings(described(HEAD + text), RULE)
    assert (found.subject, related(found)) == ("hidden by any", ["div", "load", "any"])


def test_a_copy_with_the_same_numbers_is_a_note(described):
    [found] = findings(described(HEAD + DIV + DIV.replace('"div" 12', '"again" 12')), RULE)
    assert (found.subject, found.severity) == ("again", "note")


def test_a_derived_attribute_is_followed_to_what_it_groups(described):
    text = """(define_attr "slow" "no,yes"
      (if_then_else (eq_attr "type" "div") (const_string "yes") (const_string "no")))\n"""
    [found] = findings(described(HEAD + text + DIV + reservation("slow", slow="yes")), RULE)
    assert (found.subject, related(found)) == ("slow", ["div"])


def test_the_example_has_none(gcc_tern):
    assert findings(gcc_tern, RULE) == []


def test_or1k(real):
    found = real_port(real, "or1k", RULE)
    assert [(key, each.where) for key, each in found.items()] == [
        ("ld", "gcc/config/or1k/or1k.md:94")
    ]


def test_loongarch_has_one_cause(real):
    [found] = real_port(real, "loongarch", RULE).values()
    assert found.subject == "la464.md hidden by generic.md"
    assert {"la464_imul", "la464_load", "generic_imul"} <= set(related(found))


def test_i386(real):
    found = real_port(real, "i386", RULE)["hsw_sse_div_SF_load"]
    assert (found.where, related(found)) == ("gcc/config/i386/haswell.md:528", ["hsw_sse_div_SF"])


def test_a_second_negation_in_a_list_is_named_and_gets_no_move(described):
    stores = reservation("st", 2, type="store")
    others = reservation("others", type="!load,!store")
    [found] = findings(described(HEAD + stores + others), RULE)
    assert "a second ! in a list cancels the first" in found.message
    assert found.fix is None
