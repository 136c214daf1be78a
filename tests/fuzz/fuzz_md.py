"""Fuzzes GCC's descriptions, from the text to the solver. See `harness` for how to run it."""

import re
import sqlite3
import sys
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from tests.commands import ROOT
from tests.fuzz import harness

DICTIONARY = Path(__file__).with_name("md.dict")
# The length of a text decides whether it is read as a whole port, a lone file or an excerpt.
_NAMES = ("gcc/config/toy/toy.md", "lone/core.md", "pasted/hits.txt")
_FORM_START = re.compile(rb"^(?=\()", re.MULTILINE)
_ATOM = re.compile(rb'"[^"\n]*"|[\w<>]+')
_BRACKET = re.compile(rb"[()\[\]]")
_TOKENS = [line[1:-1].replace(b'\\"', b'"') for line in DICTIONARY.read_bytes().splitlines()]

_COMMON = """(define_attr "cpu" "small,big" (const (symbol_ref "toy_cpu")))
(define_attr "type" "alu,load,mul" (const_string "alu"))
(define_automaton "pipe")
(define_cpu_unit "a,b,c" "pipe")
(define_insn_reservation "ld" 3 (and (eq_attr "cpu" "big") (eq_attr "type" "load")) "a,b*2")
"""
_MOVE = """[(set (match_operand:SI 0 "nonimmediate_operand" "=r,m")
        (match_operand:SI 1 "general_operand" "m,r"))]"""
_FIXTURES = [
    """(define_reservation "either" "(a|b)+c")
(exclusion_set "a" "b")
(final_presence_set "c" "a b, a")
(automata_option "ndfa")
(define_insn_reservation "op" 1 (not (eq_attr "type" "load,!mul")) "either, nothing*3")
(define_bypass 2 "ld" "op,l[a-d]" "guard_p")
(define_bypass 1 "o*" "ld")""",
    """(define_constants [(R0 0) (ONE 1)])
(define_c_enum "unspec" [U_A (U_B 7)])
(define_enum "kind" [near far])
(define_enum_attr "kind" "kind" (const_string "far"))
(define_mode_iterator I [SI (DI "TARGET_64")])
(define_code_iterator op [plus mult])
(define_int_iterator U [U_A U_B])
(define_mode_attr w [(SI "w") (DI "<t>")])
(define_code_attr t [(plus "alu") (mult "mul")])
(define_int_attr n [(U_A "1") (U_B "2")])
(define_insn_and_split "<code><mode>_<n>"
  [(set (match_operand:I R0 "register_operand" "=r")
        (op:<MODE> (unspec:I [(match_dup 0) (const_int <n>)] U) (match_operand:I 1 "" "0")))
   (clobber (match_scratch:I 2 "=&r"))]
  "" "<I:w> %0" "&& done" [(const_int ONE)] "" [(set_attr "type" "<t>")])""",
    f"""(define_attr "predicable" "no,yes" (const_string "no"))
(define_attr "enabled" "no,yes" (const_string "yes"))
(define_attr "mnemonic" "unknown" (const_string "unknown"))
(define_cond_exec [(match_operator 0 "comparison_operator" [(reg 1) (const_int 0)])] "" "(%0)")
(define_insn_and_rewrite "mov" {_MOVE} "" "@
  ld %0
  * return \\"st\\";" "" ""
  [(set_attr "predicable" "yes,no") (set_attr "enabled" "*,yes") (set_attr "type" "load,*")])""",
    f"""(define_subst_attr "m" "mask" "" "_mask")
(define_subst "mask" [(set (match_operand:SI 0) (match_operand 1))] "MASK"
  [(set (match_dup 0) (vec_merge (match_dup 1) (match_operand 2 "" "0,r") (reg 3)))])
(define_insn "mov<m>" {_MOVE} ""
  {{ switch (which_alternative) {{ case 0: return "ld{{l|}}"; default: return "st"; }} }}
  [(set_attr_alternative "type" [(const_string "load") (const_string "*")])])""",
    """(define_predicate "small" (and (match_code "const_int") (match_test "INTVAL (op) < 4")))
(define_predicate "sum" (ior (match_code "plus,mult") (match_operand 0 "small")) { return 1; })
(define_constraint "Ia" "" (match_operand 0 "small"))
(define_register_constraint "f" "FP_REGS" "")
(define_insn "add"
  [(set (match_operand:SI 0 "register_operand")
        (match_operator:SI 3 "sum" [(match_operand:SI 1 "") (match_operand:SI 2 "")]))] ""
  {@ [cons: =0, 1, 2; attrs: type]
     [r, 0, Ia; alu] add %0
     [f, f, m; load] ^
     [r, r, r; *] << out (operands);
  })
(define_peephole2 [(use (match_operand 0))] "" [(use (match_dup 0))])""",
    f"""(define_attr "length" "" (cond [(eq_attr "type" "mul") (plus (attr "size") (const_int 4))
  (lt (minus (match_dup 0) (pc)) (const_int 9)) (symbol_ref "x ? 2 : f (insn)")] (const_int 4)))
(define_attr "size" "" (if_then_else (match_operand:SI 1 "memory_operand")
  (symbol_ref "which_alternative == 1 && MEM_P (operands[0])") (const_int 2)))
(define_insn_reservation "long" 1 (ior (eq_attr "length" "4,8") (eq_attr "alternative" "1")) "c")
(define_insn "mov" {_MOVE} "" "mov"
  [(set (attr "type") (if_then_else (match_test "!A || get_attr_cpu () == CPU_BIG")
     (const_string "mul") (const_string "*"))) (set_attr "length" "*,8")])""",
]


def seeds():
    """Each fixture, and each file of the example port, in all three readings."""
    texts = [_COMMON + fixture + "\n" for fixture in _FIXTURES]
    texts += [file.read_text() for file in sorted((ROOT / "examples/gcc/tern").glob("*.md"))]
    return [text + "\n" * extra for text in texts for extra in range(len(_NAMES))]


def _seeds_after_imports():
    """Instrumenting a module is slow, and must not pass for a hang of the first input."""
    for name in (
        "timing.gcc.derive",
        "loading.deriving",
        "ingest.gcc",
        "ingest.excerpt",
        "store.flatten",
    ):
        import_module(f"mddb.{name}")
    return seeds()


def check(path, data, store=True):
    """Returns how many sources loaded. Only an MddbError may end a reading."""
    from mddb.errors import MddbError

    file = path.parent / _NAMES[len(data) % len(_NAMES)]
    file.parent.mkdir(parents=True, exist_ok=True)
    images = [built.image for built in harness.builds(file, data, store) if built.image]
    with suppress(MddbError):
        for image in images:
            _ask_solver(image)
    return len(images)


def _ask_solver(image):
    """Lookups solve more attributes than an ingest does."""
    from mddb.catalog.reader import Reader
    from mddb.timing.gcc.solver import Solver

    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(image)
        for (source,) in connection.execute("SELECT id FROM source WHERE compiler = 'gcc'"):
            solver = Solver(Reader(connection), source)
            for (alternative,) in connection.execute("SELECT id FROM alternative LIMIT 8"):
                solver.attributes(alternative)
                for model in solver.models.all[:2]:
                    solver.trace(alternative, model.name)


def mutated(data, rng):
    """Keep the brackets balanced, so that most texts get past the parser."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        way = rng.randrange(6)
        if way == 0:
            data = harness.mutated(data, rng)
        elif way == 1:
            data += rng.choice(_FORM_START.split(rng.choice(_FIXTURES).encode()))
        elif spans := _bracketed(data) if way < 4 else [m.span() for m in _ATOM.finditer(data)]:
            start, end = rng.choice(spans)
            other = data[slice(*rng.choice(spans))]
            new = rng.choice([other, other, rng.choice(_TOKENS), b"", data[start:end] + other])
            data = data[:start] + new + data[end:]
    return data


def _bracketed(data):
    spans, starts = [], []
    for bracket in _BRACKET.finditer(data):
        if bracket[0] in b"([":
            starts.append(bracket.start())
        elif starts:
            spans.append((starts.pop(), bracket.end()))
    return spans


if __name__ == "__main__":
    sys.argv.insert(1, f"-dict={DICTIONARY}")
    harness.fuzz(
        lambda path, data: check(path, data, harness.is_stored(data)), _seeds_after_imports, mutated
    )
