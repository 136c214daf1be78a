"""Splits, ``define_subst``, ``define_cond_exec`` and the compact syntax."""

import pytest

from tests.ingest.gcc.descriptions import TYPE, names, read_port, refusal, values_of

SUBST = """
(define_mode_iterator WIDE [SI DI])
(define_mode_iterator ALL [HI SI])
(define_subst_attr "masked" "mask" "" "_mask")
(define_subst "mask"
  [(set (match_operand:WIDE 0) (match_operand:WIDE 1))]
  "MASKS"
  [(set (match_dup 0) (and:WIDE (match_dup 1) (match_operand:WIDE 7 "" "k,i")))])
(define_insn_and_split "neg<mode><masked>"
  [(set (match_operand:ALL 0 "" "=r,m") (neg:ALL (match_operand:ALL 1 "" "m,r")))]
  "ON"
  "@
   ld
   st"
  "&& done"
  [(const_int 0)]
  ""
  [(set_attr "type" "load,store")])
"""


def test_a_subst_combines_alternatives_and_drops_copies_that_it_does_not_match(tmp_path):
    description = read_port(tmp_path, TYPE + SUBST)
    assert names(description.instructions) == ["neghi", "negsi", "negsi_mask"]
    masked = description.instructions[-1]
    assert [operand.constraint for operand in masked.operands] == ["=r,m,r,m", "m,r,m,r", "k,k,i,i"]
    assert [one.asm for one in masked.alternatives] == ["ld", "st", "ld", "st"]
    assert values_of(masked, "type") == ["load", "store", "load", "store"]
    assert masked.condition == "(MASKS) && (ON)"
    splits = [(p.condition, p.result) for p in description.patterns if p.kind == "define_split"]
    assert splits == [("(ON) && (done)", "(const_int 0)")] * 4


def test_a_rewrite_splits_into_its_own_pattern(tmp_path):
    text = '(define_insn_and_rewrite "n" [(use (match_operand:SI 0 "p" "r"))] "" "#" "&& 1" {})'
    assert read_port(tmp_path, text).patterns[1].result == "(use (match_dup 0))"


COND_EXEC = """
(define_attr "predicable" "no,yes" (const_string "no"))
(define_attr "enabled" "no,yes" (const_string "yes"))
(define_cond_exec [(ne (match_operand:BI 0 "" "c") (const_int 0))] "PRED" "(%J0)")
(define_insn "plain" [(pc)] "" "")
(define_insn_and_split "some" [(use (match_operand 0 "" "r,m"))] "" "go %0" "" [(pc)] ""
  [(set_attr "predicable" "yes,no")])
"""


def test_predicable_insns_are_copied_with_their_splits(tmp_path):
    description = read_port(tmp_path, COND_EXEC)
    assert names(description.instructions) == ["plain", "some", "*p some"]
    copy = description.instructions[-1]
    assert [(each.number, each.constraint) for each in copy.operands] == [(0, "r,m"), (1, "c,c")]
    assert (copy.condition, copy.alternatives[0].asm) == ("PRED", "(%J1) go %0")
    assert values_of(copy, "ce_enabled") == ["yes", "no"]
    assert description.attributes[1].default.args[0].name == "ce_enabled"
    assert description.patterns[-1].result.startswith("(cond_exec (ne (match_operand:BI 1")


def compact(rows):
    pattern = "(set (match_operand:SI 0) (match_operand:SI 1)) (clobber (match_scratch:SI 2))"
    return f'{TYPE}(define_insn "mov" [{pattern}] ""\n{{@ {rows}\n}})'


ROWS = r"""[cons: =0, 1, =2; attrs: type]
  [r k, r, X ; *    ] mov\t%0, \
%1
  /* A comment, [with] brackets. */
  [r  , 0, &r; alu  ] ^
  // Another.
  [r  , m,   ; load ] << pic ? "ldr\t%0" : "ld\t%0";
  [m  , r, X ; store] #"""


def test_compact_rows_become_alternatives_with_their_own_lines(tmp_path):
    port = read_port(tmp_path, compact(ROWS))
    (mov,) = port.instructions
    assert [each.constraint for each in mov.operands] == ["=rk,r,r,m", "r,0,m,r", "=X,&r,,X"]
    assert values_of(mov, "type") == [None, "alu", "load", "store"]
    assert [one.settings[0].place.line for one in mov.alternatives[1:]] == [7, 9, 10]
    pairs = zip(mov.alternatives, port.port_code().outputs, strict=True)
    assert [(one.asm, output.mnemonics) for one, output in pairs] == [
        (r"mov\t%0, %1", ("mov",)),
        (r"mov\t%0, %1", ("mov",)),
        (None, ("ldr", "ld")),
        ("#", ()),
    ]


@pytest.mark.parametrize(
    ("rows", "error"),
    [
        ("[cons: 0, 1]\n[r] a", "4: this row does not match the header on line 3"),
        ("[cons: 5]\n[r] a", "3: the pattern has no operand 5"),
        ("[cons: 0]\n[r] ^", "4: `^` repeats the row before"),
        ("[cons: 0]\n[r] a\nb", "5: expected a row"),
        ("[con: 0]\n[r] a", "3: a section of the header starts with"),
        (
            "[cons: 0; attrs: type]\n[r; alu] a\n[m; lod] b",
            "5: attribute `type` has no value `lod`",
        ),
    ],
)
def test_malformed_compact_syntax(tmp_path, rows, error):
    assert refusal(tmp_path, compact(rows)).startswith(f"toy.md:{error}")
