"""Roles are told from RTL, so every insn here has a name that says nothing."""

import pytest

from mddb.description.operand_kinds import CONST_INT, MEMORY, OTHER, REGISTER
from tests.ingest.gcc.descriptions import read_port

PRELUDE = """
(define_register_constraint "d" "DATA_REGS")
(define_register_constraint "f" "FP_REGS")
(define_register_constraint "l" "LO_REG")
(define_memory_constraint "Q" "" (match_test "short_address (op)"))
(define_predicate "any_arith" (match_code "plus,mult,div"))
(define_predicate "any_shift" (match_code "ashift,mult"))
"""


def op(number, constraint, mode="SI", predicate="general_operand"):
    return f'(match_operand:{mode} {number} "{predicate}" "{constraint}")'


def insn(name, body, asm="x", condition=""):
    return f'(define_insn "{name}" [{body}] "{condition}" "{asm}")\n'


def binary(code, constraints=("=r", "r", "r"), mode="SI"):
    target, left, right = (op(number, each, mode) for number, each in enumerate(constraints))
    return f"(set {target} ({code}:{mode} {left} {right}))"


def move(target, source, mode="SI"):
    return f"(set {op(0, target, mode)} {op(1, source, mode)})"


def by_operator(predicate, mode, register, first=""):
    inputs = f"{op(1, first + register, mode)} {op(2, register, mode)}"
    return f'(set {op(0, "=" + register, mode)} (match_operator:{mode} 3 "{predicate}" [{inputs}]))'


def branch(test, extra=""):
    return f'(set (pc) (if_then_else {test} (label_ref (match_operand 0 "" "")) (pc))) {extra}'


@pytest.fixture
def cast(tmp_path):
    def read(*insns):
        found = {}
        for each in read_port(tmp_path, PRELUDE + "".join(insns)).instructions:
            for number, alternative in enumerate(each.alternatives):
                for use in alternative.roles:
                    found.setdefault(use.role, {})[f"{each.name}/{number}"] = use.operands
        return found

    return read


def players(found):
    return {role: list(uses) for role, uses in found.items()}


def test_the_alternatives_of_a_move_play_different_roles(cast):
    found = cast(
        insn("a", move("=r,r,m,f,m", "r,m,r,m,f")),
        insn("b", move("=f,m", "m,f", "DF")),
        insn("c", binary("plus", ("=f", "f", "f"), "DF")),
    )
    assert players(found) == {"load": ["a/1"], "store": ["a/2"], "fload": ["b/0"], "fadd": ["c/0"]}


def test_a_sequence_that_c_prints_loses_to_one_instruction(cast):
    two = '* output_asm_insn (\\"one\\", operands); return \\"two\\";'
    either = '* return TARGET_FAST ? \\"one\\" : \\"one;two\\";'
    found = cast(insn("a", binary("mult"), two), insn("b", binary("mult"), either))
    assert players(found) == {"mul": ["b/0"]}


def test_a_role_narrows_an_operand_that_could_be_more(cast):
    found = cast(
        insn("a", move("=r,m", "g,r")),
        insn("b", binary("plus", ("=rm", "0", "rmi"))),
        insn("c", binary("ashift", ("=r", "r", "g"))),
    )
    assert [each[:3] for each in found["load"]["a/0"]] == [(0, "def", REGISTER), (1, "use", MEMORY)]
    assert [each.kinds for each in found["alu"]["b/0"]] == [REGISTER] * 3
    assert found["shift"]["c/0"][2].kinds == REGISTER | CONST_INT


def test_general_registers_are_those_of_integer_adds_but_not_of_floating_ones(cast):
    found = cast(
        insn("a", binary("plus", ("=f,d,d", "f,d,d", "f,I,d"))),
        insn("b", binary("plus", ("=f", "f", "f"), "SF")),
        insn("c", move("=f,l,d,m", "m,m,m,d")),
    )
    assert (list(found["alu"]), list(found["load"])) == (["a/2"], ["c/2"])


def test_one_register_file_can_serve_both_kinds_of_arithmetic(cast):
    same = ("=d", "d", "d")
    found = cast(insn("a", binary("plus", same)), insn("b", binary("plus", same, "SF")))
    assert players(found) == {"alu": ["a/0"], "fadd": ["b/0"]}


@pytest.mark.parametrize(
    "body",
    [
        f"(set {op(0, '=r')} (zero_extend:SI {op(1, 'm', 'HI')}))",
        f"(set {op(0, '=r')} (unspec_volatile:SI [{op(1, 'm')}] 1))",
        f"(set {op(0, '=r')} (mem:SI (post_inc:SI {op(1, '+r')})))",
        f"(set {op(0, '=r')} (plus:SI (mult:SI {op(1, 'r')} {op(2, 'r')}) {op(3, 'r')}))",
        f"(cond_exec (ne (reg:CC 9) (const_int 0)) {binary('plus')})",
        binary("plus") + " (clobber (mem:BLK (scratch)))",
        binary("plus", ("=r", "r", "I")),
        binary("plus", mode="V4SI"),
        move("=r", ">"),
        move("=r", "m", "QI"),
        f"(set {op(0, '=m', predicate='push_operand')} {op(1, 'r')})",
        '(set (pc) (label_ref (match_operand 0 "" "")))',
    ],
)
def test_what_is_not_plain_plays_no_role(cast, body):
    assert cast(insn("a", body)) == {}


def test_a_clobber_of_flags_is_no_flaw_and_a_second_result_is(cast):
    clobbering = insn("a", binary("plus") + " (clobber (reg:CC 9))")
    setting = insn(
        "b", binary("plus") + " (set (reg:CC 9) (compare:CC (match_dup 1) (const_int 0)))"
    )
    assert players(cast(clobbering, setting)) == {"alu": ["a/0"]}
    assert players(cast(setting)) == {"alu": ["b/0"]}


def test_the_word_is_the_mode_of_the_add_that_is_one_instruction(cast):
    found = cast(
        insn("a", binary("plus"), "#"),
        insn("b", binary("plus", mode="HI")),
        insn("c", move("=r,m", "m,r")),
        insn("d", move("=r,m", "m,r", "HI")),
        insn("e", binary("plus"), condition="0"),
    )
    assert players(found) == {"alu": ["b/0"], "load": ["d/0"], "store": ["d/1"]}


def test_special_cases_give_way_to_the_usual_form(cast):
    found = cast(insn("a", move("=r,!r,r,r,m", "Q,m,m,m,r")), insn("b", move("=r", "m")))
    assert list(found["load"]) == ["a/2"]


def test_an_alternative_that_an_earlier_one_covers_is_left_out(cast):
    covered = cast(insn("a", binary("ashift", ("=r,r", "0,r", "rI,M"))))
    distinct = cast(insn("a", binary("ashift", ("=r,r", "r,r", "I,r"))))
    assert (list(covered["shift"]), list(distinct["shift"])) == (["a/0"], ["a/0", "a/1"])


def test_a_product_in_a_general_register_comes_before_one_in_a_special_register(cast):
    special = insn("a", binary("mult", ("=l", "r", "r")))
    assert players(cast(special)) == {"mul": ["a/0"]}
    assert players(cast(special, insn("b", binary("mult")))) == {"mul": ["b/0"]}


@pytest.mark.parametrize(
    ("role", "body"),
    [
        ("mul", binary("mult", ("=f", "f", "f"))),
        ("div", binary("div", ("=f", "f", "f"))),
        ("shift", binary("ashift", ("=d", "d", "d"))),
        ("load", move("=d", "m")),
    ],
)
def test_a_role_takes_other_registers_only_if_the_general_ones_lack_it(cast, role, body):
    port = [insn("a", body), insn("b", binary("plus", ("=f", "f", "f"), "DF"))]
    assert players(cast(*port))[role] == ["a/0"]
    general = body.replace('f"', 'r"').replace('=d"', '=r"')
    assert players(cast(*port, insn("c", general)))[role] == ["c/0"]


def test_a_match_parallel_has_a_role_unless_it_is_a_call_or_has_a_plainer_rival(cast):
    wrapped = insn("a", f'(match_parallel 3 "float_operation" [{binary("mult")}])')
    call = f'(match_parallel 4 "float_operation" [{binary("div")} (use {op(3, "r")})])'
    assert players(cast(wrapped, insn("c", call))) == {"mul": ["a/0"]}
    assert players(cast(wrapped, insn("b", binary("mult")))) == {"mul": ["b/0"]}


def test_a_divide_may_give_the_remainder_too(cast):
    both = binary("div") + f" (set {op(3, '=r')} (mod:SI (match_dup 1) (match_dup 2)))"
    found = cast(insn("a", both), insn("b", binary("udiv", mode="DI")), insn("c", binary("mod")))
    assert players(found) == {"div": ["a/0", "b/0"]}


def test_an_operator_plays_each_role_that_it_can(cast):
    found = cast(
        insn("a", by_operator("any_arith", "SF", "f")),
        insn("b", by_operator("any_arith", "SF", "f", "%")),
        insn("c", by_operator("any_shift", "SI", "r")),
    )
    assert players(found) == {
        "fadd": ["a/0", "b/0"],
        "fmul": ["a/0", "b/0"],
        "fdiv": ["a/0"],
        "shift": ["c/0"],
    }
    assert found["fdiv"]["a/0"][3] == (3, "use", OTHER, "div")


def test_a_branch_tests_something_simple_and_does_no_more(cast):
    count = "(set (match_dup 1) (plus:SI (match_dup 1) (const_int -1)))"
    bit = f"(zero_extract:SI {op(1, 'r')} (const_int 1) (const_int 3))"
    found = cast(
        insn("a", branch("(eq (reg:CC 9) (const_int 0))")),
        insn("b", branch(f"(ne {op(1, '+r')} (const_int 1))", count)),
        insn("c", branch(f"(ne {bit} (const_int 0))")),
    )
    assert players(found) == {"branch": ["a/0"]}


def test_an_alternative_that_is_never_enabled_plays_no_role(cast):
    body = binary("plus", ("=r,r", "r,r", "r,r"))
    enabled = '(define_attr "enabled" "" (const_int 1))'
    found = cast(enabled, f'(define_insn "a" [{body}] "" "x" [(set_attr "enabled" "0,1")])')
    assert players(found) == {"alu": ["a/1"]}


def test_a_constraint_that_may_be_a_constant_gives_way_to_one_for_memory(cast):
    vague = '(define_constraint "Y" "" (match_test "symbolic_p (op)"))'
    found = cast(vague, insn("a", binary("plus")), insn("b", move("=r,r,Q", "Y,Q,r")))
    assert players(found)["load"] == ["b/1"]


def test_a_divide_may_pack_remainder_and_quotient_into_a_register_pair(tmp_path):
    remainder = f"(zero_extend:DI (mod:SI {op(1, '0')} {op(2, 'r')}))"
    quotient = "(zero_extend:DI (div:SI (match_dup 1) (match_dup 2)))"
    packed = f"(ior:DI (ashift:DI {remainder} (const_int 32)) {quotient})"
    port = read_port(tmp_path, insn("a", f"(set {op(0, '=r', 'DI')} {packed})"))
    assert [use.role for use in port.instructions[0].alternatives[0].roles] == ["div"]
