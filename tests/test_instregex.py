import random
import re

import pytest

from mddb.instregex import MAX_NESTING, NameMatcher

NAMES = ["ADD", "ADD16rr", "ADD8ri", "ADDS", "FADD", "SUB8ri", "VADD", "VSUB", "add"]


@pytest.mark.parametrize(
    ("regex", "expected"),
    [
        ("ADD", "ADD ADD16rr ADD8ri ADDS"),
        ("ADD$", "ADD"),
        ("ADDS?$", "ADD ADDS"),
        ("V?ADD$", "ADD VADD"),
        ("SUB|FADD", "FADD SUB8ri"),
        ("^FADD|SUB", "FADD SUB8ri VSUB"),
        ("^(FADD|SUB)", "FADD SUB8ri"),
        (".*8ri", "ADD8ri SUB8ri"),
        ("ADD[[:digit:]]{2}", "ADD16rr"),
        ("ADD[^0-9]", "ADDS"),
        (r"a\d\d", "add"),
        ("MUL", ""),
    ],
)
def test_matches_from_the_start_of_a_name(regex, expected):
    assert sorted(NameMatcher(NAMES).matches(regex)) == expected.split()


@pytest.mark.parametrize(
    ("regex", "message"),
    [
        ("(ADD", "parentheses"),
        ("ADD)", "parentheses"),
        ("*ADD", "nothing to repeat"),
        ("A**", "nothing to repeat"),
        ("A[BC", "not closed"),
        ("A[z-a]", "backwards"),
        ("A[[:word:]]", "no character class"),
        ("A{3,2}", "repeat count"),
        ("A{256}", "repeat count"),
        ("A\\", "backslash"),
        (r"(A)\1", "back-references"),
        ("(" * (MAX_NESTING + 1), "nested deeper"),
    ],
)
def test_says_what_is_malformed(regex, message):
    with pytest.raises(ValueError, match=message):
        NameMatcher(NAMES).matches(regex)


def test_nested_repeats_do_not_backtrack():
    names = ["A" * 80, "A" * 80 + "B"]
    assert NameMatcher(names).matches("((A*)*)*B") == {names[1]}


def random_regex(rng, depth):
    def piece():
        atoms = ["A", "B", "AB", "1", ".", "[A1]", "[^A]", "[A-B]"]
        if rng.random() < 0.1:
            return rng.choice(["$", ".*"])
        atom = f"({random_regex(rng, depth - 1)})" if depth and rng.random() < 0.3 else None
        return (atom or rng.choice(atoms)) + rng.choice(["", "", "", "?", "*", "+", "{1,2}"])

    branches = (
        "".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.randint(1, 2))
    )
    return "|".join(branches)


def test_agrees_with_a_backtracking_matcher():
    rng = random.Random(3)
    names = {"".join(rng.choices("AB1", k=rng.randint(1, 5))) for _ in range(60)}
    matcher = NameMatcher(names)
    for _ in range(600):
        regex = random_regex(rng, 2)
        assert matcher.matches(regex) == set(filter(re.compile(regex).match, names)), regex
        anchored = f"^{regex}"
        assert matcher.matches(anchored) == set(filter(re.compile(anchored).search, names)), regex


@pytest.mark.parametrize(
    ("regex", "dead"),
    [
        ("ADD(8|16)r", []),
        ("(ADD|SUB|FADD)(8|32)ri", ["FADD", "32"]),
        ("V(ADD|MUL(8|16))", ["MUL(8|16)"]),
        ("ADD(S|U)?$|MUL", ["U", "MUL"]),
        (".*(SUB|DIV)", ["DIV"]),
        ("MUL(8|16)", ["MUL(8|16)"]),
    ],
)
def test_dead_branches(regex, dead):
    assert [regex[start:end] for start, end in NameMatcher(NAMES).dead_branches(regex)] == dead
