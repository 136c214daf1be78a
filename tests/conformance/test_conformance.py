"""Compares mddb's answers with the compilers' own, through `mddb ingest` and `mddb batch`.

Each folder of tables/ has a README that says how its tables were made.
"""

import json
import lzma
import shlex
from pathlib import Path

import pytest

from tests.commands import run
from tests.conformance import gcc_checks, llvm_checks, observed_checks

TABLES = Path(__file__).parent / "tables"
SUITES = {
    "gcc-12": gcc_checks,
    "gcc-16": gcc_checks,
    "gcc-12-observed": observed_checks,
    "llvm-19": llvm_checks,
}

# collapse-ndfa keeps the state that genautomata happened to make first, which no description shows.
KNOWN_DIFFERENCES = {("c6x", "hazards"): 2, ("c6x", "sequences"): 5}


def comparisons(database, questions):
    lines = [shlex.join(question.command) for question in questions]
    replies = run(database, "batch", stdin="".join(f"{line}\n" for line in lines)).stdout
    for question, line, reply in zip(questions, lines, replies.splitlines(), strict=True):
        answer = json.loads(reply)
        assert "error" not in answer, line
        for subject, wanted, got in question.compare(answer["rows"]):
            yield f"{line}: {subject}", wanted, got


@pytest.mark.parametrize(
    "path",
    sorted(TABLES.glob("*/*.json.xz")),
    ids=lambda path: f"{path.parent.name}-{path.name[:-8]}",
)
def test_mddb_agrees_with_the_compiler(path, real):
    suite, target = path.parent.name, path.name.removesuffix(".json.xz")
    table = json.loads(lzma.decompress(path.read_bytes()))
    tree = suite if suite == "gcc-16" else suite.split("-")[0]
    database = real(f"{tree}/{target}").path
    compared = 0
    for name, check in SUITES[suite].CHECKS.items():
        results = list(comparisons(database, list(check(table))))
        different = [result for result in results if result[1] != result[2]]
        assert len(different) == KNOWN_DIFFERENCES.get((target, name), 0), (name, different[:3])
        compared += len(results)
    assert compared > 100
