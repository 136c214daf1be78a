import pytest

from tests.audit.small_ports import FIRST_LINE, HEAD, findings, line, reservation

RULE = "impossible-reservation"
LOAD, STORE = '(eq_attr "type" "load")', '(eq_attr "type" "store")'


def test_the_clashing_tests_are_named(described):
    database = described(HEAD + reservation("mem", cpu="big", test=f"(and {LOAD} {STORE})"))
    [found] = findings(database, RULE)
    assert (found.subject, found.severity, line(found.where)) == ("mem", "error", FIRST_LINE)
    assert f"chosen: {LOAD} and {STORE} cannot hold together" in found.message
    assert findings(database, "shadowed-reservation") == []


@pytest.mark.parametrize(
    "test",
    [
        '(and (eq_attr "cpu" "big") (eq_attr "cpu" "small"))',
        '(and (match_test "TARGET_X") (not (match_test "TARGET_X")))',
        '(eq_attr "memory" "!none,load")',
    ],
)
def test_other_contradictions(described, test):
    [found] = findings(described(HEAD + reservation("r", test=test)), RULE)
    assert found.subject == "r"


@pytest.mark.parametrize(
    "test",
    [
        f"(ior {LOAD} {STORE})",
        f'(and {STORE} (eq_attr "memory" "load"))',
        f"(and {LOAD} (const_int 0))",
        f'(and {LOAD} (match_test "false"))',
    ],
    ids=["ior", "merely unused", "switched off", "switched off in C"],
)
def test_near_misses(described, test):
    assert findings(described(HEAD + reservation("r", test=test)), RULE) == []
