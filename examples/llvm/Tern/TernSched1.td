// tern1: single issue, in order, described with itineraries.

def T1Issue      : FuncUnit;
def T1ALU        : FuncUnit;
def T1Memory     : FuncUnit;
def T1Multiplier : FuncUnit;
def T1Float      : FuncUnit;

// Loaded data reaches the ALU a cycle before it reaches the register file.
def T1LoadBypass : Bypass;

def Tern1Itineraries : ProcessorItineraries<
    [T1Issue, T1ALU, T1Memory, T1Multiplier, T1Float], [T1LoadBypass], [
  InstrItinData<IIC_ALU,      [InstrStage<1, [T1Issue]>, InstrStage<1, [T1ALU]>], [1, 1, 1],
                              [NoBypass, T1LoadBypass, T1LoadBypass]>,
  InstrItinData<IIC_ALUImm,   [InstrStage<1, [T1Issue]>, InstrStage<1, [T1ALU]>], [1, 1],
                              [NoBypass, T1LoadBypass]>,
  InstrItinData<IIC_Compare,  [InstrStage<1, [T1Issue]>, InstrStage<1, [T1ALU]>], [1, 1],
                              [T1LoadBypass, T1LoadBypass]>,
  InstrItinData<IIC_Shift,    [InstrStage<1, [T1Issue]>, InstrStage<1, [T1ALU, T1Multiplier]>],
                              [2, 1]>,
  InstrItinData<IIC_Mul,      [InstrStage<1, [T1Issue]>, InstrStage<2, [T1Multiplier]>], [4, 1, 1]>,
  InstrItinData<IIC_MulAdd,   [InstrStage<1, [T1Issue]>, InstrStage<2, [T1Multiplier]>,
                               InstrStage<1, [T1ALU]>], [5, 1, 1, 3], [], 2>,
  InstrItinData<IIC_Div,      [InstrStage<1, [T1Issue]>, InstrStage<18, [T1Multiplier]>],
                              [20, 1, 1]>,
  InstrItinData<IIC_Load,     [InstrStage<1, [T1Issue]>, InstrStage<1, [T1Memory]>], [3, 1],
                              [T1LoadBypass]>,
  InstrItinData<IIC_LoadPost, [InstrStage<1, [T1Issue]>, InstrStage<1, [T1Memory], 0>,
                               InstrStage<1, [T1ALU]>], [3, 1, 1], [T1LoadBypass]>,
  InstrItinData<IIC_Store,    [InstrStage<1, [T1Issue]>, InstrStage<1, [T1Memory]>], [2, 1]>,
  InstrItinData<IIC_Branch,   [InstrStage<1, [T1Issue]>]>,
  InstrItinData<IIC_FAdd,     [InstrStage<1, [T1Issue]>, InstrStage<1, [T1Float]>], [4, 1, 1]>,
  InstrItinData<IIC_FMul,     [InstrStage<1, [T1Issue]>, InstrStage<2, [T1Float]>], [5, 1, 1]>,
  InstrItinData<IIC_FDiv,     [InstrStage<1, [T1Issue]>, InstrStage<14, [T1Float]>], [16, 1, 1]>,
  InstrItinData<IIC_FSqrt,    [InstrStage<1, [T1Issue]>, InstrStage<16, [T1Float]>], [18, 1]>
]>;

def Tern1Model : SchedMachineModel {
  let IssueWidth = 1;
  let LoadLatency = 3;
  let Itineraries = Tern1Itineraries;
  let CompleteModel = false;
}
