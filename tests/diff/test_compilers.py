"""GCC against LLVM, on a core with scalar, vector and memory forms of one mnemonic."""

import pytest

from mddb import Database
from tests.real_input import llvm_19

PORT = """
(define_attr "cpu" "core,other" (const (symbol_ref "tune")))
(define_attr "type" "int,load,float,vector" (const_string "int"))
(define_cpu_unit "u")
(define_insn_reservation "other_int" 1 (and (eq_attr "cpu" "other") (eq_attr "type" "int")) "u")
(define_insn_reservation "core_int" 1 (and (eq_attr "cpu" "core") (eq_attr "type" "int")) "u")
(define_insn_reservation "load" 5 (eq_attr "type" "load") "u")
(define_insn_reservation "float" 3 (eq_attr "type" "float") "u")
(define_insn_reservation "vector" 9 (eq_attr "type" "vector") "u")
(define_insn "addsi3"
  [(set (match_operand:SI 0 "register_operand" "=r")
        (plus:SI (match_dup 0) (match_operand:SI 1 "nonimmediate_operand" "rm")))]
  "" "add\\t%0,%1"
  [(set (attr "type") (if_then_else (match_operand 1 "memory_operand")
                        (const_string "load") (const_string "int")))])
"""
INSN = """
(define_insn "{0}{1}"
  [(set (match_operand:{1} 0 "register_operand" "=f")
        (neg:{1} (match_operand:{1} 1 "register_operand" "f")))]
  "" "{0}\\t%0,%1" [(set_attr "type" "{2}")])
"""
GCC_INSNS = [
    ("add", "V4SF", "vector"),
    ("add", "SF", "float"),
    ("lacked", "SF", "float"),
    ("unmeasured", "SF", "float"),
]
TARGET = """
include "llvm/Target/Target.td"
foreach n = 0...1 in { def R#n : Register<"r"#n>; def F#n : Register<"f"#n>; }
foreach n = 0...1 in def V#n : Register<"v"#n>;
def GPR : RegisterClass<"T", [i32], 32, (add R0, R1)>;
def FPR : RegisterClass<"T", [f32], 32, (add F0, F1)>;
def VR : RegisterClass<"T", [v4f32], 128, (add V0, V1)>;
def FeatureNew : SubtargetFeature<"new", "HasNew", "true", "">;
def HasNew : Predicate<"Subtarget->hasNew()">, AssemblerPredicate<(all_of FeatureNew)>;
def Model : SchedMachineModel { let CompleteModel = 0; }
let SchedModel = Model in def Unit : ProcResource<1>;
multiclass Insn<string asm, RegisterClass registers, int cycles> {
  let SchedModel = Model, Latency = cycles in def Write : SchedWriteRes<[Unit]>;
  def NAME : Instruction {
    let Namespace = "T"; let AsmString = asm; let hasSideEffects = 0;
    let OutOperandList = (outs registers:$d); let InOperandList = (ins registers:$a);
    let Predicates = !if(!eq(NAME, "LACKED"), [HasNew], []);
    let SchedRW = [!cast<SchedWrite>(NAME#"Write")];
  }
}
defm ADDV : Insn<"add $d, $a", VR, 3>;
defm ADDF : Insn<"add $d, $a", FPR, 3>;
defm ADDR : Insn<"add $d, $a", GPR, 5>;
defm ADDM : Insn<"add $d, [$a]", GPR, 5>;
defm UNMEASURED : Insn<"unmeasured $d, $a", FPR, 100>;
defm LACKED : Insn<"lacked $d, $a", FPR, 7>;
def TInfo : InstrInfo;
def T : Target { let InstructionSet = TInfo; }
def : ProcessorModel<"core", Model, []>;
def : ProcessorModel<"other", Model, [FeatureNew]>;
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    llvm_19()
    folder = tmp_path_factory.mktemp("compilers")
    (folder / "port.md").write_text(PORT + "".join(INSN.format(*each) for each in GCC_INSNS))
    (folder / "T.td").write_text(TARGET)
    with Database(folder / "mddb.sqlite") as made:
        for file, name in ("port.md", "gcc/port"), ("T.td", "llvm/T"):
            assert made.ingest(folder / file, name=name)[0].error is None
        yield made


def forms(rows):
    return [(row.form, row.old, row.new) for row in rows]


def test_each_form_is_compared_with_its_like_and_integers_come_first(database):
    assert forms(database.diff("gcc/port:core", "llvm/T")) == [
        ("add r0, r1", 1, 5),
        ("add v0, v1", 9, 3),
    ]


def test_an_instruction_counts_only_where_the_cpu_has_it(database):
    rows = database.diff("llvm/T:other", "gcc/port")
    assert [each for each in forms(rows) if "add" not in each[0]] == [("lacked f0, f1", 7, 3)]
