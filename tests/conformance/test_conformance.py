"""Compares mddb's answers with the compilers' own, through `mddb ingest` and `mddb batch`.

Each folder of tables/ has a README that says how its tables were made. $MDDB_TEST_SAMPLE limits
each check to that many questions, drawn with the seed $MDDB_TEST_SEED.
"""

import json
import lzma
import os
import random
import shlex
from pathlib import Path

import pytest

from tests.commands import run_process
from tests.conformance import gcc_checks, llvm_checks, observed_checks

TABLES = Path(__file__).parent / "tables"
SUITES = {
    "gcc-12": gcc_checks,
    "gcc-16": gcc_checks,
    "gcc-12-observed": observed_checks,
    "llvm-19": llvm_checks,
}

KNOWN_DIFFERENCES = {
    # collapse-ndfa keeps the state that genautomata happened to make first, which no description
    # shows.
    "gcc-12/c6x": {
        "query hazard adddp_ls1y fp4_l1y",
        "query hazard adddp_ls2y fp4_l2y",
        "simulate adddp_ls1y load_d2y single_dls1y call_addkpc_s1n intdp_l2y single_ds1y"
        " mvilc4_s1n fp4_ls1n single_s1n storen_d2y",
        "simulate fp4_ls2y call_addkpc_s1n branch_s1n store_d2y branch_s2n fp4_s2y load_d2n"
        " mpydp_m1n mpyspdp_m1y call_addkpc_s2y single_l1n",
        "simulate fp4_ls2n mpy4_m1y mpy4_m2y adddp_ls1n call_addkpc_s2y call_mvk_s1n single_dls1n"
        " mvilc4_s2n cmpdp_s1n",
        "simulate store_d2n mpysp2dp_m1y cmpdp_s2y fp4_ls1y adddp_l2y fp4_l1n dp2_l1n single_dls1n"
        " single_d1n single_dl2y",
        "simulate fp4_ls1n adddp_ls2y fp4_l2y single_dls2y mpyspdp_m2y dp2_l1y fp4_s2n"
        " single_dls2n mpydp_m1n storen_d1n",
    },
}


def sampled(questions):
    most = int(os.environ.get("MDDB_TEST_SAMPLE") or len(questions))
    chance = random.Random(os.environ.get("MDDB_TEST_SEED", "0"))
    # In their own order, which keeps those about one CPU together.
    drawn = sorted(chance.sample(range(len(questions)), min(most, len(questions))))
    return [questions[index] for index in drawn]


def comparisons(database, questions):
    lines = [shlex.join(question.command) for question in questions]
    replies = run_process(database, "batch", stdin="".join(f"{line}\n" for line in lines)).stdout
    for question, line, reply in zip(questions, lines, replies.splitlines(), strict=True):
        answer = json.loads(reply)
        assert "error" not in answer, line
        for subject, wanted, got in question.compare(answer["rows"]):
            yield f"{line}: {subject}" if subject else line, wanted, got


@pytest.mark.parametrize(
    "path",
    sorted(path for suite in SUITES for path in TABLES.glob(f"{suite}/*.json.xz")),
    ids=lambda path: f"{path.parent.name}-{path.name[:-8]}",
)
def test_mddb_agrees_with_the_compiler(path, real):
    suite, target = path.parent.name, path.name.removesuffix(".json.xz")
    table = json.loads(lzma.decompress(path.read_bytes()))
    tree = suite if suite == "gcc-16" else suite.split("-")[0]
    database = real(f"{tree}/{target}").path
    questions = [q for check in SUITES[suite].CHECKS.values() for q in sampled(list(check(table)))]
    compared, different = set(), {}
    for name, wanted, got in comparisons(database, questions):
        compared.add(name)
        if wanted != got:
            different[name] = wanted, got
    known = KNOWN_DIFFERENCES.get(f"{suite}/{target}", set())
    assert [(name, *pair) for name, pair in different.items() if name not in known][:10] == []
    assert known & compared == different.keys(), "an entry no longer applies"
    assert len(compared) > 100
