"""Slips in one small LLVM target, each beside a near miss that must not be reported."""

import pytest

from tests.conftest import ingested
from tests.real_input import llvm_19

TARGET = """include "llvm/Target/Target.td"
let Namespace = "Q" in { def R0 : Register<"r0">; def F0 : Register<"f0">; }
def G : RegisterClass<"Q", [i32], 32, (add R0)>;
def F : RegisterClass<"Q", [f32], 32, (add F0)>;
class I<string text, dag o, dag i, list<SchedReadWrite> rw> : Instruction {
  let Namespace = "Q"; let AsmString = text; let OutOperandList = o; let InOperandList = i;
  let SchedRW = rw; let hasSideEffects = 0; let mayLoad = 0; let mayStore = 0;
}
def QInstrInfo : InstrInfo;
def Q : Target { let InstructionSet = QInstrInfo; }
def M : SchedMachineModel { let CompleteModel = 0; }
def Vector : SubtargetFeature<"vector", "HasVector", "true", "">;
def HasVector : Predicate<"Subtarget->hasVector()">, AssemblerPredicate<(all_of Vector)>;
def : ProcessorModel<"plain", M, []>;
def : ProcessorModel<"wide", M, [Vector]>;
let SchedModel = M in {
  def U : ProcResource<1>;
  def Port : ProcResource<1>;
  class W<int cycles, list<ProcResourceKind> units = [U]> : SchedWriteRes<units> {
    let Latency = cycles;
  }
  def WAdd : W<1>; def WMac : W<4>; def WSpare : W<5>; def WPut : W<1, [Port]>;
  def WVecLoad : W<7, [Port]>; def WShort : W<6, [U, Port]>; def WLong : W<8, [U, Port]>;
  foreach name = ["Source", "Pass", "Float", "Base", "Data"] in def R#name : SchedReadAdvance<0>;
  def RLate : SchedReadAdvance<2>;
  def RFast : SchedReadAdvance<3, [WMac]>;
  def RAny : SchedReadAdvance<1, [WMac, WSpare]>;
  def Unshifted : MCSchedPredicate<CheckImmOperand<2, 0>>;
  def WShift : SchedWriteVariant<[SchedVar<Unshifted, [WAdd]>, SchedVar<NoSchedPred, [WMac]>]>;
}
foreach name = ["MAC", "MSC"] in
  def name : I<name, (outs G:$d), (ins G:$a, G:$b, G:$c), [WMac, RSource, RSource, RLate]>;
let mayStore = 1 in {
  def SW : I<"sw", (outs), (ins G:$v, G:$p), [WPut, RData, RBase]>;
  def FSW : I<"fsw", (outs), (ins F:$v, G:$p), [WPut, RFloat, RBase]>;
  def C_FSW : I<"c.fsw", (outs), (ins F:$v, G:$p), [WPut, RData, RBase]>;
}
def MERGE : I<"merge", (outs G:$d), (ins G:$old, G:$a, G:$b), [WAdd, RPass, RSource, RSource]>;
def TIED : I<"merge", (outs G:$d), (ins G:$a, G:$b), [WAdd, RPass, RSource, RSource]>;
def SHORTER : I<"merge", (outs G:$d), (ins G:$old, G:$a), [WAdd, RPass, RSource, RSource]>;
def PAIR : I<"pair", (outs G:$d), (ins G:$a, G:$b), [WMac, RSource]>;
def USE : I<"use", (outs G:$d), (ins G:$a), [WAdd, RAny]>;
// These make it the target's habit to give each use a read.
foreach n = 1...9 in {
  let SchedModel = M in def WOther#n : W<1>;
  def OTHER#n : I<"other", (outs G:$d), (ins G:$a), [!cast<SchedWrite>("WOther"#n), RSource]>;
}
def MOVi : I<"mov", (outs G:$d), (ins i32imm:$value), [WShift]>;
def MOVs : I<"mov", (outs G:$d), (ins i32imm:$value, i32imm:$shift), [WShift]>;
foreach name = ["MIX", "MAX"] in def name#rr : I<name, (outs F:$d), (ins F:$a), [WAdd]>;
let mayLoad = 1 in {
  def VMOV : I<"vmov $d, [$p]", (outs F:$d), (ins G:$p), [WVecLoad]>;
  def MIXrm : I<"MIX", (outs F:$d), (ins G:$p), [WShort]>;
  def MAXrm : I<"MAX", (outs F:$d), (ins G:$p), [WLong]>;
}
def LDX : I<"ldx $d, [$p]", (outs G:$d), (ins G:$p), [WAdd]>;
def LANE : I<"lane $d, $v[$i]", (outs G:$d), (ins F:$v, G:$i), [WAdd]>;
let Predicates = [HasVector] in def VADD : I<"vadd", (outs F:$d), (ins F:$a), []>;
foreach name = ["Sqrt", "Round"] in {
  def W#name : SchedWrite;
  let SchedModel = M, Unsupported = 1 in def : WriteRes<!cast<SchedWrite>("W"#name), []>;
  def F#name : I<name, (outs F:$d), (ins F:$a), [!cast<SchedWrite>("W"#name)]>;
}
foreach size = ["8b", "4h", "8h"] in def DUP#size : I<"dup", (outs F:$d), (ins F:$a), []>;
let SchedModel = M in {
  def : InstRW<[WMac, RFast], (instrs MAC)>;
  def : InstRW<[WMac, RSource, RSource, RFast], (instrs MSC)>;
  def : InstRW<[WAdd], (instregex "DUP(8b|4h|8b)$")>;
}
"""


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    llvm_19()
    folder = tmp_path_factory.mktemp("target") / "Q"
    folder.mkdir()
    (folder / "Q.td").write_text(TARGET)
    with ingested(folder.with_suffix(".sqlite"), folder) as database:
        yield database


@pytest.fixture(scope="module")
def warnings(target):
    return {row.subject: row for row in target.audit() if row.severity != "note"}


SLIPS = {
    "MAC on M: advance on the wrong use": "lands on $a, but the instruction's own SchedRW",
    "C_FSW in Q.td: read for the other registers": "FSW has RFloat there",
    "TIED in Q.td: surplus read": "$a gets RPass, where in MERGE it gets RSource",
    "PAIR in Q.td: missing read": "No model can give $b an advance",
    "MOVi in Q.td: predicate past the last operand": "Unshifted tests operand 2",
    "load time of WShort on M": "6 cycles with an operand in memory, less than the 7 of a plain",
    "unused WSpare in RAny": "Up to LLVM 18 the advance then applies after every write",
    "WRound,WSqrt on M": "the model marks WRound, WSqrt as Unsupported",
    "LDX": "an address in the assembly text",
    "no class on M": "1 instruction: VADD",
    '"DUP(8b|4h|8b)$" on M': "one character away from DUP8h",
}


@pytest.mark.parametrize("subject", SLIPS)
def test_a_slip_is_a_warning(warnings, subject):
    assert SLIPS[subject] in warnings[subject].message


def test_the_near_misses_are_not_named(warnings):
    named = {each.name for row in warnings.values() for each in row.related}
    assert warnings.keys() == SLIPS.keys()
    assert named.isdisjoint({"MSC", "SW", "FSW", "MERGE", "SHORTER", "MOVs", "MAXrm", "LANE"})


def test_a_gap_from_a_mistyped_regex_is_joined_to_it(warnings):
    found = warnings['"DUP(8b|4h|8b)$" on M']
    assert [each.rule for each in found.also] == ["uncovered-instruction"]
    assert [each.text for each in found.fix.replacements] == ["DUP(8b|4h|8h)$"]


def test_writes_that_one_line_marks_unsupported_are_one_finding(warnings):
    assert {"WSqrt", "WRound"} <= {each.name for each in warnings["WRound,WSqrt on M"].related}


def test_nothing_is_said_of_an_instruction_that_the_cpu_lacks(target, warnings):
    assert warnings["no class on M"].cpus == ["wide"]
    rows = target.audit(cpu="plain")
    assert "VADD" not in {each.name for row in rows for each in row.related}
