"""Descriptions that tblgen's records tell less well than their text, or than they seem to."""

import re

import pytest

from mddb import Database
from mddb.ingest.llvm.targets import find
from tests.real_input import llvm_19

PRELUDE = """include "llvm/Target/Target.td"
let Namespace = "Q" in def R0 : Register<"r0">;
def G : RegisterClass<"Q", [i32], 32, (add R0)>;
def V : RegisterClass<"Q", [v4f32, v2f64], 128, (add R0)>;
class I<list<SchedReadWrite> rw = [], dag o = (outs G:$d), dag i = (ins G:$a)> : Instruction {
  let Namespace = "Q"; let OutOperandList = o; let InOperandList = i; let SchedRW = rw;
}
def Info : InstrInfo; def Q : Target { let InstructionSet = Info; }
def M : SchedMachineModel { let CompleteModel = 0; } def : ProcessorModel<"m", M, []>;
"""

GENERIC = """multiclass Worst<string name, bit worst> {
  if worst then
    def : WriteRes<!cast<SchedWrite>(name # "_Worst"), []>;
}
"""

PLACES = """include "Generic.td"
def Add : InstrItinClass; def Mul : InstrItinClass; def U : FuncUnit;
class Table1 { list<InstrItinData> List1 = [
  InstrItinData<Add, [InstrStage<1, [U]>]>,  // first add
  InstrItinData<Mul, [InstrStage<3, [U]>]>]; }
class Table2 { list<InstrItinData> List2 = [
  // InstrItinData<Add, []>,
  InstrItinData<Mul, [InstrStage<4, [U]>]>,
  InstrItinData<Add, [InstrStage<1, [U]>]>]; }  // second add
def Holder1 : Table1; def Holder2 : Table2;
def Itin1 : ProcessorItineraries<[U], [], Holder1.List1>;
def Itin2 : ProcessorItineraries<[U], [], Holder2.List2>;
def : Processor<"one", Itin1, []>; def : Processor<"two", Itin2, []>;

def WriteA_Worst : SchedWrite; def WriteB_Worst : SchedWrite; def WriteC : SchedWrite;
def A : I<[WriteA_Worst]>; def B : I<[WriteB_Worst]>; def C : I<[WriteC]>; def D : I; def E : I;
multiclass WholeModel<int latency> {
  def : WriteRes<WriteC, []> { let Latency = latency; }  // own line
}
let SchedModel = M in {
  foreach n = [1] in {
    defm "" : Worst<"WriteA", !eq(n, 1)>;  // lost defm
    let Latency = 7 in  // pasted name
    defm "" : Worst<"Write" # "B", !eq(n, 1)>;
  }
  defm Big : WholeModel<5>;
  def : InstRW<[SchedWriteRes<[]>], (instrs D)>;
  def : InstRW<[SchedWriteRes<[]>], (instrs E)>;  // second inline write
}

def FMA4 : I<[], (outs V:$d), (ins V:$a)>; def FMA2 : I<[], (outs V:$d), (ins V:$a)>;
defvar square = PatFrag<(ops node:$x), (fma node:$x, node:$x, node:$x)>;
def : Pat<(square (v4f32 V:$a)), (FMA4 V:$a)>;
def : Pat<(square (v2f64 V:$a)), (FMA2 V:$a)>;
"""

NO_PATTERNS = """
let SchedModel = M in {
  def WMul : SchedWriteRes<[]> { let Latency = 4; }
  def WDiv : SchedWriteRes<[]> { let Latency = 9; }
  def WSpare : SchedWriteRes<[]>;
  def RAny : SchedReadAdvance<2, [WMul, WSpare]>;
  def RMul : SchedReadAdvance<2, [WMul]>;
}
def DIV : I<[WDiv]>; def MAC : I<[WMul, RAny]>; def MSUB : I<[WMul, RMul]>;
let isAdd = 1 in def SUM : I;
let mayLoad = 1 in def GET : I;
let mayLoad = 1, mayStore = 1 in def SWAP : I;
"""


def ingest(folder, text):
    (folder / "Generic.td").write_text(GENERIC)
    (folder / "Q.td").write_text(PRELUDE + text)
    database = Database(folder / "mddb.sqlite")
    [result] = database.ingest(folder / "Q.td", tblgen=llvm_19()[0])
    return database, result.error


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    database, error = ingest(tmp_path_factory.mktemp("places"), PLACES)
    with database:
        assert error is None
        yield database


@pytest.fixture(scope="module")
def no_patterns(tmp_path_factory):
    database, error = ingest(tmp_path_factory.mktemp("no_patterns"), NO_PATTERNS)
    with database:
        assert error is None
        yield database


def marked(comment):
    before, _ = (PRELUDE + PLACES).split(f"// {comment}")
    return "Q.td:" + str(before.count("\n") + 1)


@pytest.mark.parametrize(("cpu", "comment"), [("one", "first add"), ("two", "second add")])
def test_equal_itinerary_entries_keep_their_own_lines(places, cpu, comment):
    assert [row.where for row in places.itineraries("Add", cpu=cpu)] == [marked(comment)]


@pytest.mark.parametrize(
    ("name", "comment"),
    [("A", "lost defm"), ("B", "pasted name"), ("C", "own line"), ("E", "second inline write")],
)
def test_a_write_cites_the_line_to_edit(places, name, comment):
    assert [row.where for row in places.latency(name, cpu="m")] == [marked(comment)]


def test_hexagon_cites_the_table_of_the_cpu(real):
    [row] = real("llvm/Hexagon").itineraries("tc_4222e6bf", cpu="hexagonv73")
    assert row.where.endswith("HexagonDepIICScalar.td:11274")


def test_a_stated_type_excludes_the_others_of_its_class(places):
    [row] = places.patterns(kind="pat", op="fma", type="v4f32")
    assert row.instructions == ["FMA4"]
    assert row.pattern.startswith("(PatFrags<(ops node:$x), [(fma node:$x, node:$x, node:$x)]> ")


@pytest.mark.parametrize(("consumer", "latency"), [("MAC", 7), ("MSUB", 9)])
def test_an_unused_valid_write_stands_for_every_write(no_patterns, consumer, latency):
    assert [row.latency for row in no_patterns.pair_latency("DIV", consumer)] == [latency]


@pytest.mark.parametrize(("role", "name"), [("alu", "SUM"), ("load", "GET")])
def test_without_patterns_roles_are_told_from_flags(no_patterns, role, name):
    answer = no_patterns.latency(role, cpu="m")
    assert [row.producer for row in answer] == [name]
    assert any("guessed from flags" in note for note in answer.notes)


def test_a_divide_with_both_results_in_a_pair_of_registers(tmp_path):
    text = """
    def Pair : RegisterClass<"Q", [untyped], 64, (add R0)>;
    def both : SDNode<"QISD::SDIVREM", SDTypeProfile<1, 2, []>>;
    let isPseudo = 1 in def WIDEN : I<[], (outs Pair:$d)>;
    def QUOT : I<[], (outs Pair:$d), (ins Pair:$a, G:$b)>;
    def : Pat<(both G:$a, G:$b), (QUOT (WIDEN G:$a), G:$b)>;
    """
    database, _ = ingest(tmp_path, text)
    with database:
        assert [row.name for row in database.instructions("role:div")] == ["QUOT"]


def test_copy_lanemask_takes_no_time(tmp_path):
    text = 'def COPY_LANEMASK : I { let Namespace = "TargetOpcode"; } def NOP : I;'
    database, _ = ingest(tmp_path, text)
    with database:
        assert [row.latency for row in database.latency("COPY_LANEMASK", cpu="m")] == [0]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("def : Pat<(no_such_node G:$a), (R0)>;", "include files of LLVM 19 .* --tblgen and -I"),
        ("def NOP : I { let append Uses = [R0]; }", "newer than llvm-tblgen 19"),
    ],
)
def test_an_error_names_the_release_that_read_the_file(tmp_path, text, advice):
    database, error = ingest(tmp_path, text)
    with database:
        assert re.search(advice, str(error))


@pytest.mark.parametrize(
    ("line", "found"),
    [("def Info : InstrInfo; def Q : Target;", 1), ("// def Q : Target;", 0)],
)
def test_a_target_need_not_start_its_line(tmp_path, line, found):
    (tmp_path / "Q.td").write_text(f'include "llvm/Target/Target.td"\n{line}\n')
    assert len(find(tmp_path)) == found
