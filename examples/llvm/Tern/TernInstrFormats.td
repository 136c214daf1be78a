// Operands, and the classes that families of instructions are made from.

def simm12 : Operand<i32>, ImmLeaf<i32, [{ return isInt<12>(Imm); }]> {
  let OperandType = "OPERAND_IMMEDIATE";
}

def uimm5 : Operand<i32>, ImmLeaf<i32, [{ return isUInt<5>(Imm); }]> {
  let OperandType = "OPERAND_IMMEDIATE";
}

def target : Operand<OtherVT> {
  let OperandType = "OPERAND_PCREL";
}

// A base register and an offset.
def mem : Operand<i32> {
  let MIOperandInfo = (ops GPR:$base, simm12:$offset);
  let PrintMethod = "printMemOperand";
  let OperandType = "OPERAND_MEMORY";
}

def addr : ComplexPattern<i32, 2, "selectAddress", [frameindex]>;

class TernInst<dag outs, dag ins, string asm, list<dag> pattern, InstrItinClass itinerary,
               list<SchedReadWrite> sched> : Instruction {
  let Namespace = "Tern";
  let Size = 4;
  let OutOperandList = outs;
  let InOperandList = ins;
  let AsmString = asm;
  let Pattern = pattern;
  let Itinerary = itinerary;
  let SchedRW = sched;

  bit UsesFloatUnit = false;
  let TSFlags{0} = UsesFloatUnit;
}

class RegReg<string name, SDPatternOperator op, InstrItinClass itinerary,
             list<SchedReadWrite> sched>
    : TernInst<(outs GPR:$rd), (ins GPR:$rs, GPR:$rt), name # "\t$rd, $rs, $rt",
               [(set i32:$rd, (op i32:$rs, i32:$rt))], itinerary, sched>;

class RegImm<string name, SDPatternOperator op, Operand immediate, InstrItinClass itinerary,
             list<SchedReadWrite> sched>
    : TernInst<(outs GPR:$rd), (ins GPR:$rs, immediate:$imm), name # "\t$rd, $rs, $imm",
               [(set i32:$rd, (op i32:$rs, immediate:$imm))], itinerary, sched>;

multiclass Arithmetic<string name, SDPatternOperator op> {
  let isCommutable = true in
  def rr : RegReg<name, op, IIC_ALU, [WriteALU, ReadALU, ReadALU]>;
  def ri : RegImm<name, op, simm12, IIC_ALUImm, [WriteALU, ReadALU]>;
}

class Shift<string name, SDPatternOperator op> : RegImm<name, op, uimm5, IIC_Shift, [WriteShift]>;

class Load<string name, RegisterClass registers, ValueType type, SDPatternOperator op>
    : TernInst<(outs registers:$rd), (ins mem:$address), name # "\t$rd, $address",
               [(set type:$rd, (op addr:$address))], IIC_Load, [WriteLoad]>;

class Store<string name, RegisterClass registers, ValueType type, SDPatternOperator op>
    : TernInst<(outs), (ins registers:$rs, mem:$address), name # "\t$rs, $address",
               [(op type:$rs, addr:$address)], IIC_Store, [WriteStore]>;

class FloatOp<string name, SDPatternOperator op, InstrItinClass itinerary, SchedWrite write>
    : TernInst<(outs FPR:$fd), (ins FPR:$fs, FPR:$ft), name # "\t$fd, $fs, $ft",
               [(set f32:$fd, (op f32:$fs, f32:$ft))], itinerary, [write]> {
  let UsesFloatUnit = true;
}
