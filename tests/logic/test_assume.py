import pytest

from mddb.conditions.assume import Assumptions
from mddb.conditions.text import c_text
from mddb.records.basics import Expr

CALL = Expr("match_test", "Label", "ns::load_p (insn)")
COMPARISON = Expr("match_test", value="ports == 2")
CONDITION = Expr(
    "ior", args=(Expr("and", args=(CALL, Expr("not", args=(COMPARISON,)))), COMPARISON)
)


def test_text_brackets_what_binds_loosely():
    assert c_text(CONDITION) == "(ns::load_p (insn) && !(ports == 2)) || ports == 2"
    assert c_text(Expr("not", args=(CALL,))) == "!ns::load_p (insn)"


@pytest.mark.parametrize("name", ["Label", "ns::load_p", "load_p", "ns::load_p(insn)"])
def test_a_test_goes_by_its_label_its_function_or_its_text(name):
    assert Assumptions([name]).settle(CALL) is True
    assert Assumptions([f"!{name}"]).settle(CALL) is False


def test_what_is_not_settled_stays():
    assert Assumptions(["!ports==2"]).settle(CONDITION) == CALL
    assert Assumptions(["ports"]).settle(COMPARISON) == COMPARISON
