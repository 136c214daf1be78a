import pytest

from mddb.timing.gcc.solver import c_text


def shape(expr):
    parts = [part for part in (expr.name, expr.value, expr.mode) if part]
    if expr.op == "c":
        return f"<{expr.value}>"
    return f"{expr.op}({' '.join([*parts, *map(shape, expr.args)])})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A || !B && (C)", "c_or(<A> c_and(not(<B>) <C>))"),
        ("!(A && f (x, y || z))", "not(c_and(<A> <f (x, y || z)>))"),
        ("!a + b", "<!a + b>"),
        ("!a == b", "eq(not(<a>) <b>)"),
        ("flags & MASK == 0", "<flags & MASK == 0>"),
        ("(a) + (b)", "<(a) + (b)>"),
        ("p->size >= 16", "ge(<p->size> const_int(16))"),
        ("a << 2 > 010", "gt(<a << 2> <010>)"),
        (
            "A ? B ? 1 : 2 : true",
            "if_then_else(<A> if_then_else(<B> const_int(1) const_int(2)) const_int(1))",
        ),
        ("ns::f (insn) /* && B */", "<ns::f (insn)>"),
        ('strcmp (name, ") && (")', '<strcmp (name, ") && (")>'),
        ("abort (), A && B", "<abort (), A && B>"),
        ("A &&", "<A &&>"),
        ("which_alternative != 1", "ne(attr(alternative) const_int(1))"),
        ("MEM_P(operands[ 1 ])", "operand_kind(MEM_P 1)"),
        ("GET_CODE (operands[0]) != REG", "not(operand_kind(REG_P 0))"),
        ("const1_operand (operands[2], SImode)", "match_operand(const1_operand 2 SI)"),
        ("(enum attr_type) TYPE_ALU", "<TYPE_ALU>"),
    ],
)
def test_only_the_outer_logic_is_read(text, expected):
    assert shape(c_text.parse(text)) == expected


def test_deep_nesting_stays_text():
    assert c_text.parse("(" * 5000 + "A" + ")" * 5000).op == "c"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("V4SImode", "V2DFmode", False),
        ("E_SImode", "SImode", True),
        ("Pmode", "SImode", None),
        ("word_mode", "SImode", None),
        ("MULT", "DIV", False),
        ("f(x)", "f (x)", True),
        ("CPU_A", "CPU_B", None),
    ],
)
def test_constants_that_iterators_leave_are_compared(first, second, expected):
    assert c_text.are_equal(first, second) is expected
