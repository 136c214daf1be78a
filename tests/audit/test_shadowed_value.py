import pytest

from tests.audit.small_ports import HEAD, findings, related, reservation

RULE = "shadowed-value"
BOTH = reservation("memory", 4, type="load,store")


def test_a_value_that_is_listed_twice(described):
    [found] = findings(described(HEAD + reservation("load", 3, type="load") + BOTH), RULE)
    assert (found.subject, found.severity, related(found)) == ("memory", "warning", ["load"])
    assert found.message == (
        "memory (latency 4) lists type=load, but GCC gives all those insns to load (latency 3),"
        " which comes first."
    )


@pytest.mark.parametrize(
    "earlier",
    [
        reservation("load", type="load", memory="load"),
        reservation("load", type="load", cpu="big"),
        reservation("all", type="load,store"),
    ],
    ids=["one case is left", "one CPU is left", "wholly shadowed"],
)
def test_near_misses(described, earlier):
    assert findings(described(HEAD + earlier + BOTH), RULE) == []


def test_a_cpu_that_has_its_own_reservation_is_exempt(described):
    text = reservation("own", cpu="big", type="div") + reservation("r", cpu="big,small", type="div")
    assert findings(described(HEAD + text), RULE) == []


def test_it_is_a_note_if_the_numbers_are_the_same(described):
    [found] = findings(described(HEAD + reservation("load", 4, type="load") + BOTH), RULE)
    assert found.severity == "note"
