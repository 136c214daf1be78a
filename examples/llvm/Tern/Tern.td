// Tern: a small 32-bit load/store machine, made up to show what mddb reads from an LLVM target.

include "llvm/Target/Target.td"

def FeatureFloat : SubtargetFeature<"float", "HasFloat", "true", "Single-precision arithmetic">;
def FeatureSqrt : SubtargetFeature<"sqrt", "HasSqrt", "true", "Square root", [FeatureFloat]>;

def HasFloat : Predicate<"Subtarget->hasFloat()">;
def HasSqrt : Predicate<"Subtarget->hasSqrt()">;

include "TernRegisterInfo.td"
include "TernSchedule.td"
include "TernInstrFormats.td"
include "TernInstrInfo.td"
include "TernSched1.td"
include "TernSched2.td"

def : ProcessorModel<"tern1", Tern1Model, [FeatureFloat, FeatureSqrt]>;
def : ProcessorModel<"tern2", Tern2Model, [FeatureFloat]>;

def TernInstrInfo : InstrInfo;

def Tern : Target {
  let InstructionSet = TernInstrInfo;
}
