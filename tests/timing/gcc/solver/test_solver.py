import pytest

from mddb.conditions.diagram import FALSE
from mddb.conditions.text import c_text
from mddb.errors import InputError
from mddb.timing.gcc.solver.scope import MAX_ATTRIBUTE_CHAIN
from tests.timing.gcc.solver.described import Described, insn, reservation

ATTRIBUTES = """
(define_attr "cpu" "small,big" (const (symbol_ref "toy_tune")))
(define_attr "type" "alu,load,mul" (const_string "alu"))
(define_attr "memory" "none,load"
  (if_then_else (ior (eq_attr "type" "load") (match_operand 1 "memory_operand"))
                (const_string "load") (const_string "none")))
(define_attr "length" "" (const_int 4))
"""
RESERVATIONS = (
    reservation("big_any", '(eq_attr "cpu" "big")')
    + reservation("small_load", '(and (eq_attr "cpu" "small") (eq_attr "memory" "load"))')
    + reservation("small_alu", '(and (eq_attr "cpu" "small") (eq_attr "type" "alu"))')
)
LOAD, ALU, NOTHING = ("small_load", None), ("small_alu", None), (None, None)


def typed(value):
    return f'(set (attr "type") {value})'


@pytest.fixture
def port(tmp_path):
    return lambda text: Described(tmp_path, ATTRIBUTES + RESERVATIONS + text)


def test_constraints_settle_operand_tests(port):
    toy = port(insn("move", constraints=("=r,r,r,m,rm", "r,m,rm,0,0")))
    assert [toy.outcomes("move", number, "small") for number in range(5)] == [
        [ALU],
        [LOAD],
        [("small_load", "MEM_P (operands[1])"), ALU],
        [LOAD],
        [("small_load", "MEM_P (operands[0])"), ALU],
    ]
    assert toy.outcomes("move", 2, "big") == [("big_any", None)]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('(symbol_ref "TYPE_MUL")', [NOTHING]),
        ('(symbol_ref "TARGET_X ? TYPE_LOAD : TYPE_ALU")', [("small_load", "TARGET_X"), ALU]),
        (
            '(symbol_ref "toy_type (insn)")',
            [
                ("small_load", "get_attr_type (insn) == TYPE_LOAD"),
                ("small_alu", "get_attr_type (insn) == TYPE_ALU"),
                NOTHING,
            ],
        ),
        (
            """(cond [(match_test "f(x) && !B") (const_string "mul")
                      (match_test "!f (x) || B") (const_string "*")] (const_string "load"))""",
            [("small_alu", "!f(x) || B"), NOTHING],
        ),
        (
            """(cond [(match_test "size > 8") (const_string "alu")
                      (eq (symbol_ref "size") (const_int 16)) (const_string "load")]
                     (const_string "alu"))""",
            [ALU],
        ),
        (
            """(if_then_else (match_test "SImode == DImode || which_alternative")
                             (const_string "load") (const_string "alu"))""",
            [ALU],
        ),
        (
            """(if_then_else (gt (plus (attr "length") (const_int 2)) (const_int 5))
                             (const_string "load") (const_string "alu"))""",
            [LOAD],
        ),
    ],
)
def test_values_that_c_or_other_attributes_give(port, value, expected):
    assert port(insn("it", typed(value))).outcomes("it", 0, "small") == expected


def test_a_predicate_is_unknown_only_for_the_kinds_that_it_may_accept(port):
    one = '(define_predicate "one_operand" (and (match_code "const_int") (match_test "op == c1")))'
    value = typed(
        """(if_then_else (match_operand:SI 1 "one_operand")
                         (const_string "mul") (const_string "alu"))"""
    )
    toy = port(
        one + insn("any", value, ("=r,r", "r,rn")) + insn("own", value, ("=r", "n"), "one_operand")
    )
    assert toy.outcomes("any", 0, "small") == [ALU]
    expected = [("small_alu", "!one_operand (operands[1], SImode)"), NOTHING]
    assert toy.outcomes("any", 1, "small") == expected
    assert toy.outcomes("own", 0, "small") == [NOTHING]


def test_a_long_condition_is_said_through_attributes_or_by_name(tmp_path):
    long = " || ".join(f"(A{n} && B{n})" for n in range(6))
    value = typed(f'(symbol_ref "{long} ? TYPE_LOAD : TYPE_ALU")')
    rules = reservation("load", '(eq_attr "type" "load")') + reservation(
        "odd", f'(match_test "{long.lower()}")'
    )
    assert Described(tmp_path, ATTRIBUTES + rules + insn("it", value)).outcomes("it") == [
        ("load", "get_attr_type (insn) == TYPE_LOAD"),
        ("odd", "condition_of (odd)"),
        NOTHING,
    ]


def test_attributes_lists_what_is_possible_on_a_model(port):
    length = '(set (attr "length") (symbol_ref "toy_length (insn)"))'
    value = typed('(if_then_else (eq_attr "cpu" "big") (const_string "mul") (const_string "alu"))')
    toy = port(insn("it", value + length, ("=r", "rm")) + insn("plain"))
    assert toy.solver.attributes(toy.alternative("it")) == {
        "cpu": ["small", "big"],
        "type": ["alu", "mul"],
        "memory": ["none", "load"],
        "length": None,
    }
    assert toy.solver.attributes(toy.alternative("it"), "big", ["type"]) == {"type": ["mul"]}
    assert toy.solver.attributes(toy.alternative("plain"), None, ["length"]) == {"length": [4]}


def test_trace_leads_from_settings_to_what_the_reservation_reads(port):
    toy = port(insn("it", '(set_attr "type" "alu")', ("=r", "rm")))
    cpu, kind, memory = toy.solver.trace(toy.alternative("it"), "small")
    assert (cpu.attribute, cpu.values, cpu.origin) == ("cpu", (("small", None),), "model")
    assert (kind.values, kind.origin, kind.place.line) == ((("alu", None),), "setting", 20)
    assert (memory.origin, memory.place.line) == ("default", 10)
    assert [(value, c_text(when)) for value, when in memory.values] == [
        ("none", "!MEM_P (operands[1])"),
        ("load", "MEM_P (operands[1])"),
    ]


def test_tied_conditions_know_what_defaults_rule_out(port):
    odd = reservation("odd", '(and (eq_attr "type" "load") (eq_attr "memory" "none"))')
    toy = port(odd + insn("it", '(set_attr "type" "load")'))
    solver, key = toy.solver, toy.class_id("odd")
    assert solver.accepted(solver.condition(key, "small"), "type") == ["load"]
    assert solver.condition(key, "small", tied=True) == FALSE
    assert solver.diagrams.implies(
        solver.condition(key, "big"), solver.condition(toy.class_id("big_any"), "big")
    )


def test_a_number_that_an_excerpt_lacks_is_asked_of_its_attribute(tmp_path):
    short = reservation("short", '(eq_attr "length" "4")')
    text = (
        '(define_attr "length" "" (const_int 4))'
        + short
        + '(define_insn "it" [(const_int 0)] "" ""'
    )
    toy = Described(tmp_path, text + '[(set (attr "length") (symbol_ref "not shown"))])')
    assert toy.outcomes("it") == [("short", "get_attr_length (insn) == 4"), NOTHING]


def test_attributes_that_read_each_other_are_unknown(tmp_path):
    attributes = '(define_attr "a" "x,y" (attr "b")) (define_attr "b" "x,y" (const_string "x"))'
    circle = insn("it", '(set (attr "b") (attr "a"))')
    toy = Described(tmp_path, attributes + reservation("x", '(eq_attr "a" "x")') + circle)
    assert toy.outcomes("it") == [("x", "get_attr_b (insn) == B_X"), NOTHING]


def test_an_endless_chain_of_attributes_is_refused(tmp_path):
    last = MAX_ATTRIBUTE_CHAIN + 1
    chain = "".join(f'(define_attr "a{n}" "x,y" (attr "a{n + 1}"))\n' for n in range(last))
    chain += f'(define_attr "a{last}" "x,y" (const_string "x"))'
    with pytest.raises(InputError, match=r"toy\.md:\d+: more than 50 attributes"):
        Described(tmp_path, chain + reservation("x", '(eq_attr "a0" "x")') + insn("it"))
