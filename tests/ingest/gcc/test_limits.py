"""Past a limit, a description is refused at a line. Below it, however awkward, it can be used."""

import re

import pytest

from mddb import Database
from mddb.ingest.gcc import limits
from mddb.limits import Limit
from tests.ingest.gcc.descriptions import refusal, reservation, write
from tests.ingest.gcc.excesses import AWKWARD, PRELUDE, TOO_LARGE, insn, nested


def test_each_limit_of_the_reader_has_a_case():
    stated = {each.what for each in vars(limits).values() if isinstance(each, Limit)}
    assert stated - TOO_LARGE.keys() == set()


@pytest.mark.parametrize("what", TOO_LARGE)
def test_past_a_limit(tmp_path, what):
    made = TOO_LARGE[what]()
    files = made if isinstance(made, dict) else {"toy": made}
    files["toy"] = PRELUDE + files["toy"]
    folder = tmp_path / "gcc/config/toy"
    write(folder, {f"{stem}.md": text for stem, text in files.items()})
    with Database(tmp_path / "mddb.sqlite") as database:
        (result,) = database.ingest(folder)
    assert re.match(r"gcc/config/toy/\w+\.md:\d+: .*limit of", str(result.error))
    assert what in str(result.error)


@pytest.mark.parametrize("what", AWKWARD)
def test_within_the_limits(described, what):
    text = PRELUDE + AWKWARD[what]() + reservation("last")
    database = described(text, "gcc/config/toy/toy.md")
    assert [row.name for row in database.reservations()][-1] == "last"
    assert {row.name for row in database.instructions()} == {"i"}


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (reservation("r", latency=2**63), f"latency {2**63} is not between"),
        (reservation("r", latency="9" * 5000), "is not a decimal number that GCC can read"),
        (f'(define_attr "n" "" (const_int {2**63}))', f"{2**63} does not fit 64 bits"),
        (
            '(define_attr "n" "" (const_int 0))' + insn(settings=f'(set_attr "n" "{2**64}")'),
            f"{2**64} does not fit 64 bits",
        ),
        (reservation("r", condition=f"(match_operand {2**64})"), "is not between 0 and 999"),
        (
            reservation("r", condition=f'(match_test "{nested("(", "x", ")", 9_000)}")'),
            limits.MAX_NESTING.what,
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_numbers_and_c_that_are_too_large(tmp_path, text, error):
    message = refusal(tmp_path, PRELUDE + text)
    assert message.startswith("toy.md:3: ")
    assert error in message
