"""The recall benchmark's edits, and its judgement of them on the example port."""

import random
import shutil

from benchmarks import recall, slips
from tests.commands import ROOT

TEXT = """\
(define_insn_reservation "one" 1 (eq_attr "type" "alu") "a")
(define_insn_reservation "two" 2
  (and (eq_attr "type" "mul") ; not ) the end
       (match_test "f (\\")\\")")) "a")
"""


def test_a_copied_condition_replaces_the_whole_of_the_old():
    edit = slips.copied_condition("two", slips.conditions(TEXT), {"one"})
    assert slips.apply(TEXT, [edit]).endswith('"two" 2\n  (eq_attr "type" "alu") "a")\n')


def test_a_wrong_value_is_another_declared_one():
    edit = slips.wrong_value(
        slips.conditions(TEXT)["two"], "type", ["mul", "div"], random.Random(1)
    )
    assert slips.apply(TEXT, [edit]) == TEXT.replace("mul", "div")


def test_only_writes_are_swapped():
    text = "\ndef : InstRW<[W1, W2, R], (instrs A)>;\ndef : InstRW<[W1, R], (instrs B)>;"
    edit = slips.swapped_writes(text, 2, {"W1", "W2"})
    assert slips.apply(text, [edit]) == text.replace("W1, W2", "W2, W1")
    assert slips.swapped_writes(text, 3, {"W1", "W2"}) is None


def test_copied_conditions_in_the_example_break_it_and_are_caught(tmp_path):
    folder = shutil.copytree(ROOT / "examples/gcc/tern", tmp_path.resolve() / "tern")
    verdicts = list(recall.measure(folder, tmp_path, rounds=3, seed=1))
    copied = [each for each in verdicts if each.slip.kind == "copied condition"]
    assert {(each.effect, each.caught) for each in copied} == {("breaks", True)}
