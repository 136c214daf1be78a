import pytest

from mddb.ingest.gcc.limits import MAX_ALTERNATIVES, MAX_CYCLES
from tests.ingest.gcc.descriptions import UNITS, pairs, read_port, refusal, reservation

THREE = UNITS + "".join(map(reservation, ["load1", "load2", "alu"]))


def drawn(timing):
    """Each use as its unit, first cycle and length."""
    ways = (" ".join(f"{u}{cycle}x{n}" for u, cycle, n in way) for way in timing.alternatives)
    return " | ".join(ways)


@pytest.mark.parametrize(
    ("regexp", "expected"),
    [
        ("a, b|c", "a0x1 b1x1 | a0x1 c1x1"),
        ("a + b*3, a", "a0x1 b0x3 a3x1"),
        ("a, a+a, nothing*2, a", "a0x2 a4x1"),
        ("(a|b)*2", "a0x2 | a0x1 b1x1 | b0x1 a1x1 | b0x2"),
        ("either + c, c", "a0x1 c0x2 | b0x2 c0x1 c2x1"),
        ("nothing", ""),
    ],
)
def test_alternatives(tmp_path, regexp, expected):
    text = reservation("r", regexp) + '(define_reservation "either" "a|b*2")' + UNITS
    assert drawn(read_port(tmp_path, text).timings[0]) == expected


def test_declarations(tmp_path):
    text = """(automata_option "ndfa") (define_automaton "x, y")
    (define_query_cpu_unit "a, b" "y") (define_cpu_unit "c" "y")
    (final_presence_set "a" "b  c, c") (exclusion_set "a,b" "c")"""
    description = read_port(tmp_path, text + reservation("r", " a,\n   b ", 7))
    assert description.automata_options == ["ndfa"]
    assert [(unit.name, unit.automaton, unit.place.line) for unit in description.units] == [
        ("a", "y", 2),
        ("b", "y", 2),
        ("c", "y", 2),
    ]
    assert [rule[:3] for rule in description.unit_rules] == [
        ("final_presence", ("a",), (("b", "c"), ("c",))),
        ("exclusion", ("a", "b"), (("c",),)),
    ]
    assert (description.timings[0].latency, description.timings[0].regexp) == (7, "a, b")


def test_bypasses_keep_their_order_and_expand_globs(tmp_path):
    text = '(define_bypass 3 "load?" "alu") (define_bypass 2 "load[^1] , alu" "a*" "early")'
    assert pairs(read_port(tmp_path, text + THREE)) == [
        ("load1", "alu", 3, None),
        ("load2", "alu", 3, None),
        ("load2", "alu", 2, "early"),
        ("alu", "alu", 2, "early"),
    ]


def test_under_option_w_the_first_bypass_of_a_pair_is_kept(tmp_path):
    text = '(define_bypass 3 "load1" "alu") (define_bypass 2 "load*" "alu,load1")'
    assert "from `load1` to `alu` is already defined" in refusal(tmp_path, text + THREE)
    assert pairs(read_port(tmp_path, text + THREE + '(automata_option "w")')) == [
        ("load1", "alu", 3, None),
        ("load1", "load1", 2, None),
        ("load2", "alu", 2, None),
        ("load2", "load1", 2, None),
    ]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (reservation("r", "a,d"), "unit or reservation `d` is not declared"),
        (reservation("alu"), "reservation `alu` is already declared at"),
        (reservation("r", latency=-1), "latency -1 is not between 0 and"),
        (reservation("r", "a*1"), "has `1` where a count of 2 or more"),
        (reservation("r", "(a,b"), "has its end where `)` should be"),
        (reservation("r", "a b"), "has `b` where an operator should be"),
        (reservation("r", "a,,b"), "has `,` where a unit should be"),
        (reservation("r", "(a|b)*40"), MAX_ALTERNATIVES.what),
        (reservation("r", "(a*9999)*9999"), MAX_CYCLES.what),
        (reservation("r", "(" * 999 + "a" + ")" * 999), "more levels of parentheses"),
        ('(define_reservation "x" "y") (define_reservation "y" "a,x")', "`x` contains itself"),
        ('(define_reservation "a" "b")', "`a` is already declared at"),
        ('(define_cpu_unit "d" "x")', "automaton `x` is not declared"),
        ('(absence_set "a" "b d")', "unit `d` is not declared"),
        ('(define_bypass 1 "lod1" "alu")', "`lod1` is not declared; did you mean `load1`?"),
        ('(define_bypass 1 "alu" "LOAD*")', "no reservation matches `LOAD*`"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusals(tmp_path, text, error):
    message = refusal(tmp_path, THREE + text)
    assert message.startswith("toy.md:5: ")
    assert error in message
