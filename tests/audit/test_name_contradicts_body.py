"""Names that say one thing over a body that says another."""

import pytest

from tests.audit.small_ports import (
    FIRST_LINE,
    HEAD,
    edited_tern,
    findings,
    line,
    real_port,
    reservation,
)

RULE = "name-contradicts-body"
HABIT = reservation("alu_load", type="alu", memory="load")


def test_the_examples_are_clean(both_terns):
    assert findings(both_terns, RULE) == []


def test_a_load_that_is_not_for_loads(described):
    text = HEAD + reservation("div_load", type="div", memory="none") + HABIT
    (finding,) = findings(described(text), RULE)
    assert (finding.subject, finding.severity) == ("div_load", "warning")
    assert line(finding.where) == FIRST_LINE
    assert "says load but it is for memory none" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        reservation("div_load", type="div", memory="load") + HABIT,
        reservation("div_load", cpu="big") + HABIT,
        reservation("div_load", type="div", memory="none") + HABIT.replace('"load"', '"none"'),
    ],
    ids=["agrees", "does not test it", "the word means something else here"],
)
def test_near_misses(described, text):
    assert findings(described(HEAD + text), RULE) == []


def test_a_latency_in_a_reservations_name(described):
    text = (
        HEAD + reservation("div_9cycle", 8, type="div") + reservation("alu_1cycle", 1, type="alu")
    )
    (finding,) = findings(described(text), RULE)
    assert "div_9cycle says 9cycle but its latency is 8" in finding.message


def test_the_latency_and_units_of_a_write(tmp_path):
    writes = """
def T2Write_3cyc_1Float : SchedWriteRes<[T2Float]> { let Latency = 3; }
def T2Write_4cyc_1Float : SchedWriteRes<[T2Float]> { let Latency = 4; }
def T2Write_5cyc_1Float : SchedWriteRes<[T2Int0]> { let Latency = 6; }
def T2WriteZero :"""
    (finding,) = edited_tern(tmp_path, RULE, ("TernSched2.td", "def T2WriteZero :", writes))
    assert finding.message.startswith(
        "T2Write_5cyc_1Float says 5cyc but its latency is 6, and says 1Float but it takes T2Int0."
    )


def test_sparc_has_a_six_cycle_reservation_of_four(real):
    assert real_port(real, "sparc", RULE)["niag2_6cycle"].where.endswith("niagara2.md:36")
