"""LLVM's rules for stages, resources and issue groups."""

import random

import pytest

from mddb import QueryError
from mddb.timing.issuing import Issuer
from mddb.timing.llvm.scoreboard import Needs, Scoreboard, StageNeed, cycles_mask
from tests.timing.descriptions import delay, issues, target

ITINERARIES = """
foreach name = ["A", "B", "C"] in def name : FuncUnit;
foreach name = ["Either", "OnA", "OnB", "Serial", "Overlap", "Keep", "LongEither",
                "Swap", "Free"] in
  def name : InstrItinClass;
def Stages : ProcessorItineraries<[A, B, C], [], [
  InstrItinData<Either, [InstrStage<1, [B, A]>]>,
  InstrItinData<OnA, [InstrStage<1, [A]>]>,
  InstrItinData<OnB, [InstrStage<1, [B]>]>,
  InstrItinData<Serial, [InstrStage<2, [C]>, InstrStage<1, [A]>]>,
  InstrItinData<Overlap, [InstrStage<2, [C], 0>, InstrStage<1, [A]>]>,
  InstrItinData<Keep, [InstrStage<3, [A], -1, Reserved>]>,
  InstrItinData<LongEither, [InstrStage<2, [A, B]>]>,
  InstrItinData<Swap, [InstrStage<1, [A]>, InstrStage<1, [B]>]>,
  InstrItinData<Free, []>]>;
def M : SchedMachineModel { let IssueWidth = 3; let Itineraries = Stages; }
"""

MACHINE_MODEL = """
def M : SchedMachineModel { let IssueWidth = 4; let MicroOpBufferSize = 0; let CompleteModel = 0; }
def ReadLate : SchedRead;
let SchedModel = M in {
  def A : ProcResource<1>;
  def B : ProcResource<1>;
  def AB : ProcResGroup<[A, B]>;
  def Memory : ProcResource<2>;
  def Store : ProcResource<1> { let Super = Memory; }
  def OnA : SchedWriteRes<[A]>;
  def OnBoth : SchedWriteRes<[A, B]>;
  def Either : SchedWriteRes<[AB]> { let Latency = 5; }
  def Crowd : SchedWriteRes<[A, B, AB]>;
  def Load : SchedWriteRes<[Memory]> { let ReleaseAtCycles = [3]; }
  def Save : SchedWriteRes<[Store]>;
  def Late : SchedWriteRes<[A]> { let AcquireAtCycles = [2]; let ReleaseAtCycles = [5]; }
  def Endless : SchedWriteRes<[A]> { let ReleaseAtCycles = [2000000000]; }
  def Plain : SchedWriteRes<[]>;
  def Three : SchedWriteRes<[]> { let NumMicroOps = 3; }
  def Nine : SchedWriteRes<[]> { let NumMicroOps = 9; }
  def Opens : SchedWriteRes<[]> { let BeginGroup = 1; }
  def Closes : SchedWriteRes<[]> { let EndGroup = 1; }
  def : ReadAdvance<ReadLate, 3>;
}
def TWICE : Op<[OnA, OnA]>;
def HALF : Op<[Either, ReadLate]>;
def WHOLE : Op<[Either, ReadLate, ReadLate]>;
def SILENT : Op<[]>;
def ALL : Op<[OnBoth, Crowd, Load, Save, Late, Endless, Plain, Three, Nine, Opens, Closes]>;
"""


def test_stages(described):
    db = described(target(ITINERARIES), "Toy/Toy.td")
    # A stage takes the free unit that is last in the list of functional units.
    assert issues(db, "Either OnA") == [0, 0]
    assert delay(db, "Either", "OnB") == (1, ["B"], "busy")
    assert issues(db, "Either Either Either") == [0, 0, 1]
    assert issues(db, "Serial OnA OnA OnA") == [0, 0, 1, 3]
    assert issues(db, "Overlap OnA") == [0, 1]
    # A stage may change its unit from one cycle to the next.
    assert issues(db, "Swap LongEither") == [0, 0]
    assert issues(db, "Keep Keep OnA Keep") == [0, 0, 3, 4]
    fourth = db.simulate("Free", repeat=4)[-1]
    assert (fourth.issue, fourth.cause) == (1, "issue width")


def test_resources(described):
    db = described(target(MACHINE_MODEL), "Toy/Toy.td")
    assert issues(db, "Load Load Load") == [0, 0, 3]
    assert issues(db, "Load Load Save") == [0, 0, 3]
    assert issues(db, "Save Save") == [0, 1]
    assert issues(db, "Either OnA Either") == [0, 0, 1]
    assert delay(db, "OnBoth", "Either") == (1, ["AB"], "busy")
    assert issues(db, "Crowd Crowd") == [0, 1]
    assert issues(db, "Late OnA OnA OnA") == [0, 0, 1, 5]
    assert delay(db, "Late", "Late") == (3, ["A"], "busy")
    assert delay(db, "TWICE", "OnA") == (2, ["A"], "busy")

    assert issues(db, "Three Plain Plain") == [0, 0, 1]
    assert delay(db, "Three", "Three") == (1, [], "issue width")
    assert issues(db, "Plain Nine Three Plain") == [0, 1, 3, 4]
    assert delay(db, "Plain", "Opens") == (1, [], "begin group")
    assert delay(db, "Closes", "Plain") == (1, [], "end group")
    assert issues(db, "Opens Closes") == [0, 0]

    assert issues(db, "HALF HALF WHOLE", chain=True) == [0, 5, 7]
    assert [row.via for row in db.simulate("SILENT", "OnA")] == ["fallback", None]
    assert db.simulate("OnA").notes == []
    with pytest.raises(QueryError, match=r"Toy.td:\d+: Endless is too long"):
        db.simulate("Endless")


def naive_issues(width, sequence):
    """The scoreboard as two sets of (cycle, unit). A stage is (start, cycles, units, reserved)."""
    boards, cycles = {False: set(), True: set()}, []

    def free(cycle, units, reserved):
        closed = boards[False] if reserved else boards[False] | boards[True]
        return [unit for unit in units if (cycle, unit) not in closed]

    cycle = 0
    for stages in sequence:
        wants = [(start + n, *rest) for start, length, *rest in stages for n in range(length)]
        while cycles.count(cycle) == width or not all(
            free(cycle + at, units, reserved) for at, units, reserved in wants
        ):
            cycle += 1
        for at, units, reserved in wants:
            boards[reserved].update((cycle + at, u) for u in free(cycle + at, units, reserved)[-1:])
        cycles.append(cycle)
    return cycles


def test_random_itineraries_agree_with_a_naive_scoreboard():
    rng = random.Random(0)

    def stage():
        units = tuple(sorted(rng.sample("abcd", rng.randint(1, 3))))
        return rng.randrange(4), rng.randrange(4), units, rng.random() < 0.3

    for _ in range(300):
        width = rng.randint(1, 3)
        sequence = [[stage() for _ in range(rng.randrange(4))] for _ in range(8)]
        needs = [
            Needs(stages=tuple(StageNeed(u, cycles_mask(at, n), kept) for at, n, u, kept in stages))
            for stages in sequence
        ]
        run = Issuer(Scoreboard(width)).run((each, 0) for each in needs)
        assert [issue.cycle for issue in run] == naive_issues(width, sequence), sequence
