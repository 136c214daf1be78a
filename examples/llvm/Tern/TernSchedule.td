// The scheduling classes that instructions name. Each CPU gives them numbers in its own file.

// For CPUs with itineraries.
def IIC_ALU      : InstrItinClass;
def IIC_ALUImm   : InstrItinClass;
def IIC_Compare  : InstrItinClass;
def IIC_Shift    : InstrItinClass;
def IIC_Mul      : InstrItinClass;
def IIC_MulAdd   : InstrItinClass;
def IIC_Div      : InstrItinClass;
def IIC_Load     : InstrItinClass;
def IIC_LoadPost : InstrItinClass;
def IIC_Store    : InstrItinClass;
def IIC_Branch   : InstrItinClass;
def IIC_FAdd     : InstrItinClass;
def IIC_FMul     : InstrItinClass;
def IIC_FDiv     : InstrItinClass;
def IIC_FSqrt    : InstrItinClass;

// For CPUs with a machine model.
def WriteALU     : SchedWrite;
def WriteShift   : SchedWrite;
def WriteMul     : SchedWrite;
def WriteDiv     : SchedWrite;
def WriteLoad    : SchedWrite;
def WriteAddress : SchedWrite;
def WriteStore   : SchedWrite;
def WriteBranch  : SchedWrite;
def WriteFAdd    : SchedWrite;
def WriteFMul    : SchedWrite;
def WriteFDiv    : SchedWrite;
def WriteFSqrt   : SchedWrite;

// A multiply whose result goes straight on to the adder.
def WriteMulAdd : WriteSequence<[WriteMul, WriteALU]>;

def ReadALU    : SchedRead;
def ReadAddend : SchedRead;
