"""Compares `analyze` with what the compilers say of whole listings: see tables/listings."""

import json
import lzma
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from mddb import QueryError

TABLES = Path(__file__).parent / "tables/listings"

# "right": the compiler's answer is among mddb's. "sharp": it is the only one that mddb gives.
# "real": the compiler has the dependence that mddb lists.
MEASURES = ("timing right", "timing sharp", "input right", "input sharp", "input real")
# "adjusted": the inputs whose cost the port's hook changes. "found": mddb says so of the line.
HOOKS = ("adjusted right", "adjusted sharp", "fused found", "fused real", "unfused found")
GCC_MEASURES = (*MEASURES, *HOOKS)
# Each is within a point of the share that is reached.
RTL = (0.999, 0.99, 0.995, 0.985, 0.995, 0.99, 0.985, 0.99, 0.99, 0.99)
NAMED = (0.999, 0.985, 0.99, 0.985, 0.99, 0.99, 0.99, 0.99, 0.99, 0.99)
PLAIN = (0.995, 0.901, 0.982, 0.9, 0.99, 0.975, 0.861, 0.98, 0.99, 0.99)
GOALS = {
    "gcc rtl": dict(zip(GCC_MEASURES, RTL, strict=True)),
    "gcc named": dict(zip(GCC_MEASURES, NAMED, strict=True)),
    "gcc plain": dict(zip(GCC_MEASURES, PLAIN, strict=True)),
    "llvm plain": dict(zip(MEASURES, (0.995, 0.98, 0.98, 0.95, 0.98), strict=True))
    | {"name": 0.995, "uops and throughput": 0.98, "chain": 0.95, "cycles": 0.80},
}


def among(measure, accepted, listed):
    right = not set(accepted).isdisjoint(listed)
    yield f"{measure} right", right
    yield f"{measure} sharp", right and len(listed) == 1


def timing_trials(listing, form, rows):
    for truth in listing["instructions"]:
        if form == "plain" and not truth["single"]:
            continue  # without its note, a line of a sequence is not that insn
        row = rows.get(truth["line"])
        yield from among("timing", [truth["latency"]], row.latencies if row else [])
        if "fused" in truth:
            said = row and row.fused
            yield "fused found" if truth["fused"] else "unfused found", said is truth["fused"]
            if said:
                yield "fused real", truth["fused"]
        if "uops" in truth:
            yield "name", row.instructions == [truth["instruction"]]
            got = row.uops, round(row.throughput or 0, 4)
            yield "uops and throughput", got == (truth["uops"], truth["throughput"])


def input_trials(listing, rows):
    single = {truth["line"] for truth in listing["instructions"] if truth["single"]}
    wanted = {
        (truth["producer"], truth["consumer"], truth["carried"]): truth
        for truth in listing["dependences"]
    }
    found = defaultdict(list)
    for row in rows.values():
        for feed in row.inputs:
            # Only the tables with loops have carried dependences.
            if not feed.memory and (not feed.carried or listing["loops"]):
                found[feed.line, row.line, feed.carried].append(feed.latencies)
    for key in {*wanted, *found}:
        if single.issuperset(key[:2]):
            if key in wanted:  # of several registers between two lines, the slowest counts
                slowest = max(found.get(key, [[]]), key=lambda latencies: latencies[-1:])
                accepted = wanted[key]["latencies"]
                yield from among("input", accepted, slowest)
                if wanted[key].get("declared", accepted[0]) != accepted[0]:
                    yield from among("adjusted", accepted, slowest)
            if key in found:
                yield "input real", key in wanted


def loop_trials(listing, loops):
    rows = {(row.first, row.last): row for row in loops}
    for truth in listing["loops"]:
        row, simulated = rows[truth["first"], truth["last"]], truth["simulated"]
        if any(feed.memory for line in row.body for feed in line.inputs):
            continue  # llvm-mca does not follow memory; test_memory.py judges these
        yield "chain", any(abs(row.chain - chain) <= 0.26 for chain in truth["chains"])
        yield "cycles", abs(row.cycles - simulated) <= max(0.25, 0.1 * simulated)


def listings(compiler, real):
    for path in sorted(TABLES.glob(f"{compiler}-*.json.xz")):
        database = real(path.name.removesuffix(".json.xz").replace("-", "/"))
        for listing in json.loads(lzma.decompress(path.read_bytes()))["listings"]:
            yield database, listing


@pytest.mark.parametrize("compiler", ["gcc", "llvm"])
def test_the_goals_are_met(compiler, real):
    results = defaultdict(list)
    for index, (database, listing) in enumerate(listings(compiler, real)):
        # GCC's listings are long and have three forms, so the forms take turns.
        forms = sorted(listing["forms"].items())
        form, text = forms[index % len(forms)]
        answer = database.analyze(text=text, cpu=listing["cpu"])
        rows = {row.line: row for row in answer}
        for measure, holds in (
            *timing_trials(listing, form, rows),
            *input_trials(listing, rows),
            *loop_trials(listing, answer.loops),
        ):
            results[f"{compiler} {form}", measure].append(holds)
    short = {
        (form, measure): share
        for form, goals in GOALS.items()
        if form.startswith(compiler)
        for measure, goal in goals.items()
        if (share := sum(results[form, measure]) / len(results[form, measure])) < goal
    }
    assert short == {}


@pytest.mark.parametrize("compiler", ["gcc", "llvm"])
def test_a_mnemonic_alone_has_the_latency_among_its_answers(compiler, real):
    found = {}
    for database, listing in listings(compiler, real):
        lines, cpu = listing["forms"]["plain"].split("\n"), listing["cpu"]
        for truth in listing["instructions"]:
            if truth["single"]:
                mnemonic = lines[truth["line"] - 1].split()[0]
                found[cpu, mnemonic, truth["latency"]] = latencies_of(database, mnemonic, cpu)
    missed = [key for key, latencies in found.items() if key[-1] not in latencies]
    assert len(missed) <= 0.03 * len(found), missed


@cache
def latencies_of(database, mnemonic, cpu):
    try:
        return {row.latency for row in database.latency(mnemonic, cpu=cpu)}
    except QueryError:
        return set()
