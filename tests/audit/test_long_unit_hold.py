import pytest

from tests.audit.small_ports import HEAD, findings, real_port, related, reservation

RULE = "long-unit-hold"
CORE = (
    HEAD
    + '(define_automaton "int,slow") (define_cpu_unit "a0,a1,a2,a3" "int")\n'
    + '(define_cpu_unit "divider" "slow")\n'
    + reservation("simple", 1, "a0|a1|a2|a3", type="alu")
    + reservation("load", 4, "port*4,(a0|a1|a2|a3)", type="load")
)


def test_a_long_hold_beside_busy_units(described):
    text = CORE + reservation("divm", 30, "a2*26", type="div", memory="load")
    [found] = findings(described(text + reservation("div", 41, "a2*41", type="div")), RULE)
    assert (found.subject, related(found)) == ("int", ["div", "divm"])
    assert found.message.startswith("div holds a2 for 41 cycles")


@pytest.mark.parametrize("regexp", ["a2,divider*40", "a2*7", "(a0+a1+a2+a3)*41"])
def test_near_misses(described, regexp):
    assert findings(described(CORE + reservation("div", 41, regexp, type="div")), RULE) == []


def test_the_example_has_none(gcc_tern):
    assert findings(gcc_tern, RULE) == []


def test_i386(real):
    found = real_port(real, "i386", RULE)
    assert found["znver1_ieu"].where == "gcc/config/i386/znver1.md:174"
    assert related(found["znver1_ieu"])[0] == "znver1_idiv_DI"
    assert "haswell_fdiv" not in found
