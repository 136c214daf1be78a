"""Where a term is a mnemonic, pairs with the same answer share a row."""

import json
from collections import Counter
from itertools import product

import pytest

from mddb import Database
from mddb.names import with_alternative
from tests.commands import run

ANSWER = ("latency", "via", "default", "when", "guard_name")
# These may be null in a shared row, where they differ among its pairs.
DETAILS = ("where", "chosen_where", "producer_class", "feeds", "available", "def_", "use")


def forms(listed):
    return [(name, asm) for name, examples in listed.items() for asm in examples]


def form(row, side):
    name = with_alternative(getattr(row, side), getattr(row, f"{side}_alternative"))
    return name, getattr(row, f"{side}_asm")


def by_pair(rows, first, second):
    """The rows that stand for each CPU and pair of forms."""
    found = {}
    for row in rows:
        sides = forms(getattr(row, f"{first}_forms")), forms(getattr(row, f"{second}_forms"))
        assert form(row, first) in sides[0]
        assert form(row, second) in sides[1]
        for key in product(row.cpus, *sides):
            found.setdefault(key, []).append(row)
    return found


def fields(row, names):
    return tuple(getattr(row, name) for name in names)


def stands_for(shared, own, answer, details):
    return fields(shared, answer) == fields(own, answer) and all(
        getattr(shared, name) in (None, getattr(own, name)) for name in details
    )


def assert_same_answers(shared, every, sides, answer, details):
    """Each pair's row is in a shared row, and each shared row is true of all its pairs."""
    assert len(shared) < len(every)
    ours, theirs = by_pair(shared, *sides), by_pair(every, *sides)
    assert ours.keys() == theirs.keys()
    for key, own_rows in theirs.items():
        for own in own_rows:
            assert any(stands_for(row, own, answer, details) for row in ours[key]), own
        for row in ours[key]:
            assert any(stands_for(row, own, answer, details) for own in own_rows), row


@pytest.mark.parametrize(
    ("source", "producer", "consumer", "cpus"),
    [
        ("llvm/AArch64", "ldr", "sub", ["a64fx"]),
        ("llvm/AArch64", "fmla", "fmla", ["neoverse-v2"]),
        ("llvm/AArch64", "ldp", "eor", ["cortex-a57", "cortex-a75"]),
        ("llvm/ARM", "ldr", "mla", ["cortex-a9"]),
        ("llvm/X86", "imul", "adc", ["skylake"]),
        ("gcc/aarch64", "ldr", "sub", ["cortex-a53", "a64fx"]),
        ("gcc/arm", "ldr", "eor", ["cortex-a8"]),
    ],
)
def test_shared_rows_say_what_the_rows_of_all_pairs_say(real, source, producer, consumer, cpus):
    shared, every = (
        real(source).pair_latency(producer, consumer, cpu=cpus, all=each) for each in (False, True)
    )
    assert_same_answers(shared, every, ("producer", "consumer"), ANSWER, DETAILS)
    assert all(row.where for row in shared if row.via != "fallback")


@pytest.mark.parametrize("source", ["gcc/aarch64", "llvm/AArch64"])
def test_hazards_share_rows_too(real, source):
    shared, every = (
        real(source).hazard("ldr", "eor", cpu="cortex-a53", all=each) for each in (False, True)
    )
    answer = "delay", "units", "cause", "when", "via"
    details = "where", "second_where", "first_class", "second_class", "available"
    assert_same_answers(shared, every, ("first", "second"), answer, details)


def test_a_row_names_its_plainest_pair_and_lists_the_others(real):
    first, *others = real("llvm/AArch64").pair_latency("ldr", "sub", cpu="a64fx")
    assert (first.producer, first.consumer, first.available) == ("LDRWui", "SUBWrs", True)
    assert {"LDRWui", "LDRXui"} <= set(first.producers)
    assert {"SUBWrs", "SUBXri"} <= set(first.consumers)
    assert len([row for row in others if row.available]) < 10


def test_a_use_is_named_where_it_makes_a_difference(real):
    rows = real("llvm/AArch64").pair_latency("fmla", "fmla", cpu="neoverse-v2")
    vector = [row for row in rows if "FMLAv4f32" in row.producers and "FMLAv4f32" in row.consumers]
    found = {(row.use, row.latency, *row.depends_on) for row in vector if row.use != "FPCR"}
    assert found == {("Rd", 2, "use"), ("Rn", 4, "use"), ("Rm", 4, "use")}


def test_each_pair_of_groups_is_costed_once(real, monkeypatch):
    from mddb.questions import pair_costs

    calls, dependence = Counter(), pair_costs.dependence

    def counted(first, second, through, assumed, **options):
        calls[first.name, first.match.asm, second.name, second.match.asm, through] += 1
        return dependence(first, second, through, assumed, **options)

    monkeypatch.setattr(pair_costs, "dependence", counted)
    with Database(real("llvm/AArch64").path) as db:
        for _ in range(2):
            db.pair_latency("ldr", "sub", cpu="a64fx")
    assert max(calls.values()) == 1
    assert len(calls) < 100


def test_globs_keep_a_row_for_each_pair(both_terns):
    rows = both_terns.pair_latency("LD*", "ADD*", cpu="tern2", source="llvm")
    assert len({row.producer for row in rows}) > 1
    assert all((row.producers, row.consumers) == ([row.producer], [row.consumer]) for row in rows)


def test_all_gives_a_row_for_each_pair_in_every_way_of_asking(real):
    db, question = real("gcc/riscv"), "query latency lw add --cpu sifive-u74"
    every = db.pair_latency("lw", "add", cpu="sifive-u74", all=True)
    assert len(db.pair_latency("lw", "add", cpu="sifive-u74")) < len(every)
    printed = run(db.path, *question.split(), "--all", "--format", "json").stdout
    call = {"command": "query latency", "producer": "lw", "consumer": "add", "cpu": "sifive-u74"}
    lines = f"{question} --all\n{json.dumps(call | {'all': True})}\n"
    replies = [
        json.loads(line)["rows"] for line in run(db.path, "batch", stdin=lines).stdout.splitlines()
    ]
    assert [len(rows) for rows in (json.loads(printed), *replies)] == [len(every)] * 3


def test_the_first_row_to_list_a_cpu_is_the_one_that_it_gets_alone(real):
    """A row that two CPUs share must not come before either's plainest."""
    db = real("gcc/arm")
    cpus = ["arm1136j-s", "arm1176jz-s", "cortex-a8", "cortex-a9", "cortex-a15"]
    together = db.pair_latency("ldr", "sub", cpu=cpus)
    for cpu in cpus:
        first = next(row for row in together if cpu in row.cpus)
        alone = db.pair_latency("ldr", "sub", cpu=cpu)[0]
        assert (form(first, "producer"), first.latency) == (form(alone, "producer"), alone.latency)
    together = db.latency("ldr", cpu=cpus)
    for cpu in cpus:
        first, alone = (
            next(row for row in together if cpu in row.cpus),
            db.latency("ldr", cpu=cpu)[0],
        )
        assert (first.asm, first.latency) == (alone.asm, alone.latency)
