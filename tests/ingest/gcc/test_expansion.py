import pytest

from mddb.ingest.gcc.limits import MAX_COPIES
from tests.ingest.gcc.descriptions import names, read_lone, read_port, refusal, write

ITERATORS = """
(define_c_enum "unspec" [U_A (U_B 10)])
(define_mode_iterator GPR [SI (DI "WIDE")])
(define_mode_iterator FPR [SF DF])
(define_code_iterator op [plus (minus "SUB")])
(define_int_iterator KIND [U_A U_B])
(define_mode_attr size [(SI "w<bits>") (DI "x")])
(define_mode_attr bits [(SI "32")])
(define_mode_attr HALF [(SI "HI") (DI "SI")])
(define_int_attr kind [(0 "a") (U_B "b")])
"""


def insn(name, pattern, template="", condition=""):
    return f'(define_insn "{name}" [{pattern}] "{condition}" "{template}")\n'


def test_modes_vary_slowest_and_conditions_are_joined(tmp_path):
    text = insn("@<code><mode>", "(op:GPR (pc) (pc))", condition="ON")
    assert [(i.name, i.condition) for i in read_port(tmp_path, ITERATORS + text).instructions] == [
        ("plussi", "ON"),
        ("minussi", "(ON) && (SUB)"),
        ("plusdi", "(ON) && (WIDE)"),
        ("minusdi", "(ON) && ((WIDE) && (SUB))"),
    ]


def test_attributes_nest_and_unknown_ones_stay(tmp_path):
    text = insn("n", "(reg:GPR 0) (reg:<HALF> 1)", "<size> <bits> 1<<MODE> <FPR:mode> <what>")
    assert [(p.text, p.result) for p in read_port(tmp_path, ITERATORS + text).patterns] == [
        ("[(reg:SI 0) (reg:HI 1)]", "w32 32 1<SI <FPR:mode> <what>"),
        ("[(reg:DI 0) (reg:SI 1)]", "x <bits> 1<DI <FPR:mode> <what>"),
    ]


def test_int_attributes_go_by_number_and_unspecs_keep_their_names(tmp_path):
    text = insn("<kind>_<KIND>", "(unspec [(const_int KIND)] KIND)")
    assert [(p.name, p.text) for p in read_port(tmp_path, ITERATORS + text).patterns] == [
        ("a_0", "(unspec [(const_int 0)] U_A)"),
        ("b_10", "(unspec [(const_int 10)] U_B)"),
    ]


def test_a_later_enum_block_resumes_from_the_number_of_members(tmp_path):
    text = '(define_c_enum "unspec" [U_C]) (define_enum "cpu" [x y])'
    text += insn("n", "(const_int U_C) (const_int CPU_Y)")
    assert read_port(tmp_path, ITERATORS + text).patterns[0].text == "[(const_int 2) (const_int 1)]"


def test_an_iterator_may_list_another(tmp_path):
    text = '(define_mode_iterator ALL [QI (GPR "G")])' + insn("<mode>", "(reg:ALL 0)")
    assert [(i.name, i.condition) for i in read_port(tmp_path, ITERATORS + text).instructions] == [
        ("qi", None),
        ("si", "G"),
        ("di", "(WIDE) && (G)"),
    ]


def test_macros_of_gcc_4_and_an_iterator_named_like_a_code(tmp_path):
    text = "(define_mode_macro M [QI]) (define_code_macro cond [eq ne])"
    text += insn("<CODE><MODE>", "(set (cc0) (cond:M (pc) (pc)))")
    assert names(read_port(tmp_path, text).instructions) == ["EQQI", "NEQI"]


def test_a_form_without_iterators_borrows_the_last_ones_for_a_mode(tmp_path):
    text = insn("a", "(reg:GPR 0)") + insn("b<mode>", "(reg:<HALF> 0)")
    last = read_port(tmp_path, ITERATORS + text).patterns[-1]
    assert (last.name, last.text) == ("b<mode>", "(reg:HI 0)")


def test_an_unnamed_insn_is_called_after_the_line_of_its_name(tmp_path):
    description = read_port(tmp_path, '\n(define_insn\n"" [(pc)] "" "")')
    assert names(description.instructions) == ["*toy.md:3"]


def test_a_partial_source_leaves_a_form_with_a_missing_iterator_as_written(tmp_path):
    text = '(define_insn "<mode>" [(any:GPR (match_dup N))] "" "" [(set_attr "type" "<t>")])'
    description = read_lone(tmp_path, ITERATORS + text)
    assert [(p.name, p.text) for p in description.patterns] == [
        ("<mode>", "(any:GPR (match_dup N))")
    ]
    assert description.instructions[0].alternatives[0].settings[0].value.op == "symbol_ref"


def test_a_code_that_may_be_new_is_a_warning_unless_the_tree_lists_its_codes(tmp_path):
    text = insn("n", "(novel:SI (pc))")
    assert "`novel` is not an iterator" in read_port(tmp_path, text).warnings[0]
    write(tmp_path, {"gcc/rtl.def": 'DEF_RTL_EXPR(PC, "pc", "", RTX_OBJ)'})
    assert "`novel` is not an iterator or an RTL code" in refusal(tmp_path, text)


def test_cc0_went_when_the_sources_became_cc_files(tmp_path):
    write(tmp_path, {"gcc/config/toy/toy.cc": ""})
    assert refusal(tmp_path, insn("n", "(cc0)")).startswith("toy.md:1: `cc0` is not")


def test_a_port_may_define_its_own_modes(tmp_path):
    write(tmp_path, {"gcc/config/toy/toy-modes.def": "INT_MODE (ACC, 5);"})
    assert read_port(tmp_path, insn("n", "(reg:V2ACC 0)")).patterns[0].types == ("V2ACC",)


HUGE = "".join(f"(define_int_iterator I{n} [0 1 2 3 4 5 6 7 8 9])" for n in range(9))
DOUBLING = "".join(f'(define_mode_attr a{n} [(SI "{f"<a{n + 1}>" * 9000}")])' for n in range(3))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (insn("n", "(reg:GRP 0)"), "mode or iterator `GRP` is not declared"),
        (insn("<code>", "(opp:SI (pc) (pc))"), "`opp` is not an iterator or an RTL code"),
        (insn("n", "(const_int LATE)") + "(define_constants [(LATE 1)])", "`LATE` is not declared"),
        (insn("n", "(const_int 0x10)"), "`0x10` is not a decimal number"),
        (insn("<mode>", "(reg:GPR 0) (reg:FPR 1)"), "`<mode>` could be `si` or `sf`"),
        (insn("n", "(reg:FPR 0) (reg:<HALF> 1)"), "attribute `<HALF>` is not declared"),
        (insn("n", "(op (pc) (pc) (pc))"), "`plus` takes 2 arguments, not 3"),
        (insn("n", "(match_dup 1000)"), "operand number `1000` is not between 0 and 999"),
        ("(define_mode_iterator GPR [QI])", "iterator `GPR` is already defined"),
        ("(define_constants [(U_B 3)])", "constant `U_B` is 10 already"),
        ("(define_constants [(A B) (B A)])", "constant `B` is defined in terms of itself"),
        ('(define_mode_attr a [(SI "x<a>")])' + insn("<a>", "(reg:GPR 0)"), "refers to itself"),
        (DOUBLING + insn("<a0>", "(reg:GPR 0)"), "characters in an expanded iterator attribute"),
        (
            HUGE + insn("n", "".join(f"(const_int I{n})" for n in range(9))),
            f"more copies of this form than the limit of {MAX_COPIES.most:,}",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(tmp_path, text, error):
    message = refusal(tmp_path, ITERATORS + text)
    assert message.startswith("toy.md:11: ")
    assert error in message
