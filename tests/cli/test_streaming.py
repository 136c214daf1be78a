"""A long listing is printed page by page, and loses nothing by it."""

import csv
import json

import pytest
from click.testing import CliRunner

from mddb.catalog.entities import _loaded
from mddb.cli import mddb
from mddb.database import pages
from mddb.description.instructions import Instruction
from mddb.questions import listings
from mddb.questions.listings import instructions
from mddb.timing.gcc.solver import Solver

LISTINGS = ["instructions", "operands insn:*", "patterns", "reservations", "itineraries"]


def printed(database, listing, output):
    words = ["--db", str(database.path), "query", *listing.split(), "--format", output]
    return CliRunner().invoke(mddb, words, catch_exceptions=False).stdout


@pytest.mark.parametrize("listing", LISTINGS)
@pytest.mark.parametrize("size", [1, 4])
def test_pages_add_up_to_the_whole(both_terns, monkeypatch, listing, size):
    monkeypatch.setattr(listings, "PAGE", 10**6)
    whole = {output: printed(both_terns, listing, output) for output in ("json", "csv", "tsv")}
    monkeypatch.setattr(listings, "PAGE", size)
    assert {output: printed(both_terns, listing, output) for output in whole} == whole
    count = len(json.loads(whole["json"]))
    assert len(list(csv.DictReader(whole["csv"].splitlines(keepends=True)))) == count > size
    assert len(printed(both_terns, listing, "markdown").splitlines()) == count + 2


def test_the_first_page_does_not_wait_for_the_rest(both_terns, monkeypatch):
    made = []
    monkeypatch.setattr(listings, "PAGE", 5)
    monkeypatch.setattr(Solver, "attributes", lambda *_: made.append(1))
    stream = pages(both_terns, None, None, instructions.instructions)
    assert len(next(stream)) == 5
    stream.close()
    assert len(made) == 6


def test_the_library_joins_the_pages(both_terns, monkeypatch):
    whole = both_terns.instructions("*r*")
    monkeypatch.setattr(listings, "PAGE", 3)
    joined = both_terns.instructions("*r*")
    assert (joined, joined.notes, isinstance(joined, list)) == (whole, whole.notes, True)


def test_a_listing_keeps_no_instruction(both_terns):
    both_terns.close()
    assert len(both_terns.instructions(source="llvm/Tern")) > 100
    assert not _loaded(both_terns._reader, Instruction)
