"""Following an insn's output code finds every mnemonic that it can print."""

import shutil

import pytest

from mddb import Database
from tests.loading.ports import EXAMPLES
from tests.store.sample import select

MNEMONICS = """
SELECT t.mnemonic FROM template AS t JOIN alternative AS a ON a.id = t.alternative_id
JOIN instruction AS i ON i.id = a.instruction_id WHERE i.name = 'tried'
"""


def mnemonics(tmp_path, code):
    """The mnemonics of a move between general registers. None stands for an unknown one."""
    port = shutil.copytree(EXAMPLES / "gcc/tern", tmp_path / "tern")
    target, source = (f'(match_operand:SI {n} "register_operand" "r")' for n in range(2))
    with (port / "tern.md").open("a") as file:
        file.write(f'(define_insn "tried" [(set {target} (neg:SI {source}))] "" {{ {code} }})\n')
    with Database(tmp_path / "db.sqlite") as db:
        assert db.ingest(port)[0].error is None
    return {name for (name,) in select(db.path, MNEMONICS)}


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("5", {"same", "other"}),
        ("REGNO (operands[1]) + 3", {"same", "other"}),
        ("500", {"other"}),
    ],
)
def test_a_register_may_equal_one_in_the_middle_of_its_class(tmp_path, other, expected):
    code = f'return REGNO (operands[0]) == {other} ? "same %0" : "other %0";'
    assert mnemonics(tmp_path, code) == expected


def test_many_second_lines_hide_no_first_line(tmp_path):
    def line(word):
        cases = (
            f'if (TARGET_{word}{n}) output_asm_insn ("{word}{n} %0", operands);' for n in range(25)
        )
        return " else ".join(cases) + f' else output_asm_insn ("{word}25 %0", operands);'

    found = mnemonics(tmp_path, f'{line("a")} {line("b")} return "";')
    assert found == {f"a{n}" for n in range(26)}


def test_an_output_function_that_calls_itself_without_end_is_given_up(real):
    # ft32_print_operand calls itself on a part of its operand, which is never known.
    assert real("gcc/ft32").instructions("insn:addsi3")
