"""Whatever is cut out of a description, the excerpt says nothing that the whole does not."""

import random
import re

import pytest

from mddb.errors import InputError
from tests.ingest.excerpt.agreement import as_grep, as_opengrok, disagreements, facts, search
from tests.ingest.reading import (
    GCC_PORT,
    LLVM_TARGET,
    llvm_options,
    read_path,
    read_string,
    run_tblgen,
)


def excerpts(texts, folder, searches=120):
    """The results of searching for words of the texts, as far as they hold anything."""
    generator = random.Random(2024)
    words = [word for text in texts.values() for word in re.findall(r"\w{3,}", text)]
    for _ in range(searches):
        word, context = generator.choice(words), generator.choice([0, 0, 1, 2, 5])
        listing = generator.choice([as_grep, as_opengrok])
        hits = {name: search(text, rf"\b{word}\b", context) for name, text in texts.items()}
        page = "".join(listing(name, found) for name, found in hits.items() if found)
        try:
            yield read_string(folder, page)
        except InputError as error:
            if not re.match("none of its|is in no language", error.message):
                raise


def texts_in(folder):
    return {file.name: file.read_text() for file in sorted(folder.iterdir())}


def check(whole, found, texts):
    lines = {name: text.split("\n") for name, text in texts.items()}
    count = 0
    for excerpt in found:
        assert disagreements(excerpt, whole) == []
        for record in (*excerpt.units, *excerpt.classes, *excerpt.instructions):
            if record.place:
                assert record.name in lines[record.place.path][record.place.line - 1]
        count += len(facts(excerpt))
    assert count > 500


def as_written_once(excerpt, whole):
    """Without its iterators, an excerpt shows a pattern as written and not as expanded."""
    written = {(pattern.place, pattern.text) for pattern in whole.patterns}
    expanded = {p.place for p in excerpt.patterns if (p.place, p.text) not in written}
    places = [instruction.place for instruction in whole.instructions]

    def plain(record):
        return record.place not in expanded and "<" not in (record.name or "")

    return excerpt._replace(
        instructions=[i for i in excerpt.instructions if plain(i) and places.count(i.place) == 1],
        patterns=list(filter(plain, excerpt.patterns)),
    )


def test_hits_in_a_gcc_port(tmp_path):
    whole, texts = read_path(GCC_PORT), texts_in(GCC_PORT)
    check(whole, (as_written_once(each, whole) for each in excerpts(texts, tmp_path)), texts)


def test_hits_in_an_llvm_target(tmp_path):
    whole, texts = read_path(LLVM_TARGET, llvm_options()), texts_in(LLVM_TARGET)
    check(whole, excerpts(texts, tmp_path), texts)


def test_hits_in_a_generated_table(tmp_path):
    texts = {"TernGenInstrInfo.inc": run_tblgen("-gen-instr-info")}
    whole = read_string(tmp_path, texts["TernGenInstrInfo.inc"], "whole.inc")
    check(whole, excerpts(texts, tmp_path, searches=20), texts)


@pytest.mark.parametrize("folder", [GCC_PORT, LLVM_TARGET])
def test_scrambled_hits_are_read_or_refused(tmp_path, folder):
    generator = random.Random(7)
    lines = [line for text in texts_in(folder).values() for line in text.split("\n")]
    read = 0
    for _ in range(150):
        start = generator.randrange(len(lines))
        chosen = lines[start : start + 12] + generator.sample(lines, 4)
        cut = [line[: generator.randrange(160)] for line in chosen]
        try:
            read += read_string(tmp_path, as_opengrok("x", search("\n".join(cut), ""))).partial
        except InputError:
            continue
    assert read > 75
