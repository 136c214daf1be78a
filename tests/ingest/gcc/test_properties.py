"""Seeded random descriptions and random damage."""

import itertools
import random
import re

import pytest

from mddb.description.place import Place
from mddb.errors import InputError
from mddb.ingest.gcc.normalise.pipeline import RegexpExpander
from mddb.ingest.gcc.read.parser import parse_or_repair
from mddb.ingest.gcc.reader import read_forms
from tests.ingest.gcc import test_expansion, test_rewrites
from tests.ingest.gcc.descriptions import TERN, TYPE, read_port


def random_regexp(rng, depth):
    """A regexp, and its alternatives as lists of the sets of units held in each cycle."""
    if depth == 0:
        unit = rng.choice(["a", "b", "c", "nothing"])
        return unit, [[{unit} - {"nothing"}]]
    (left, lefts), (right, rights) = (random_regexp(rng, rng.randrange(depth)) for _ in "lr")
    operator = rng.choice(",|+*")
    if operator == "*":
        return f"({left})*2", [one + other for one in lefts for other in lefts]
    if operator == "|":
        ways = lefts + rights
    elif operator == ",":
        ways = [one + other for one in lefts for other in rights]
    else:
        ways = [
            [x | y for x, y in itertools.zip_longest(one, other, fillvalue=set())]
            for one in lefts
            for other in rights
        ]
    return f"({left}){operator}({right})", ways


def test_regexps_agree_with_a_cycle_by_cycle_model():
    rng = random.Random(1)
    for _ in range(300):
        regexp, ways = random_regexp(rng, 4)
        found = RegexpExpander().alternatives(regexp, Place("t.md", 1))
        assert [
            sorted((cycle + n, unit) for unit, cycle, cycles in way for n in range(cycles))
            for way in found
        ] == [sorted((n, unit) for n, held in enumerate(way) for unit in held) for way in ways]


SAMPLES = {
    "tern": re.sub(
        r'\(include "(.*)"\)',
        lambda include: (TERN / include[1]).read_text(),
        (TERN / "tern.md").read_text(),
    ),
    "subst": TYPE + test_rewrites.SUBST,
    "cond_exec": test_rewrites.COND_EXEC,
    "compact": test_rewrites.compact(test_rewrites.ROWS),
    "iterators": test_expansion.ITERATORS
    + test_expansion.insn("<kind><size>", "(unspec:<HALF> [(op:GPR (pc) (match_dup KIND))] KIND)"),
}


def damaged(text, rng):
    """The text with a token or two lost, doubled or swapped for another."""
    tokens = re.findall(r'"[^"]*"|[\w<>]+|.', re.sub(";;.*", "", text), re.DOTALL)
    filled = [index for index, token in enumerate(tokens) if token.strip()]
    for index in rng.sample(filled, rng.randint(1, 2)):
        alike = [
            tokens[n] for n in filled if tokens[n][:1].isalnum() == tokens[index][:1].isalnum()
        ]
        tokens[index] = rng.choice(["", tokens[index] * 2, *rng.choices(alike, k=4), '"', "-1"])
    return "".join(tokens)


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_text_is_read_or_refused_with_a_place(tmp_path, sample):
    rng = random.Random(sample)
    errors = []
    for _ in range(60):
        text = damaged(SAMPLES[sample], rng)
        try:
            read_forms(parse_or_repair(text, "toy.md")[0], ())
            read_port(tmp_path, text).port_code()
        except InputError as error:
            errors.append((error, text.count("\n") + 1))
    assert 0 < len(errors) < 60
    for error, lines in errors:
        assert error.path.endswith("toy.md")
        assert error.line is None or 1 <= error.line <= lines
