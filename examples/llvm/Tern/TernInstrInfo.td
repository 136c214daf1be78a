// The instructions, and the patterns that select them.

def TernCompare : SDNode<"TernISD::CMP", SDTypeProfile<0, 2, [SDTCisSameAs<0, 1>]>, [SDNPOutGlue]>;
def TernBranchEqual : SDNode<"TernISD::BEQ", SDTypeProfile<0, 1, [SDTCisVT<0, OtherVT>]>,
                             [SDNPHasChain, SDNPInGlue]>;

def muladd : PatFrag<(ops node:$a, node:$b, node:$c), (add (mul node:$a, node:$b), node:$c)>;

// Integer arithmetic.

defm ADD : Arithmetic<"add", add>;
defm AND : Arithmetic<"and", and>;
defm XOR : Arithmetic<"xor", xor>;
def SUBrr : RegReg<"sub", sub, IIC_ALU, [WriteALU, ReadALU, ReadALU]>;

def SHLri : Shift<"shl", shl>;
def SHRri : Shift<"shr", srl>;

let isCommutable = true in
def MULrr : RegReg<"mul", mul, IIC_Mul, [WriteMul]>;

def MADDrrr : TernInst<(outs GPR:$rd), (ins GPR:$rs, GPR:$rt, GPR:$ra), "madd\t$rd, $rs, $rt, $ra",
                       [(set i32:$rd, (muladd i32:$rs, i32:$rt, i32:$ra))], IIC_MulAdd,
                       [WriteMulAdd, ReadDefault, ReadDefault, ReadAddend]>;

def DIVSrr : RegReg<"divs", sdiv, IIC_Div, [WriteDiv]>;
def DIVUrr : RegReg<"divu", udiv, IIC_Div, [WriteDiv]>;

def : Pat<(not i32:$rs), (XORri GPR:$rs, -1)>;

// Memory.

def LDW : Load<"ldw", GPR, i32, load>;
def LDB : Load<"ldb", GPR, i32, zextloadi8>;
def STW : Store<"stw", GPR, i32, store>;
def STB : Store<"stb", GPR, i32, truncstorei8>;

let mayLoad = true, hasSideEffects = false, Constraints = "$base = $next" in
def LDWpost : TernInst<(outs GPR:$rd, GPR:$next), (ins GPR:$base, simm12:$step),
                       "ldw\t$rd, ($base)+$step", [], IIC_LoadPost, [WriteLoad, WriteAddress]>;

// Control flow. A compare feeds a branch through FLAGS, which neither names as an operand.

let Defs = [FLAGS], isCompare = true in
def CMPrr : TernInst<(outs), (ins GPR:$rs, GPR:$rt), "cmp\t$rs, $rt",
                     [(TernCompare i32:$rs, i32:$rt)], IIC_Compare, [WriteALU, ReadALU, ReadALU]>;

let isBranch = true, isTerminator = true in {
  let Uses = [FLAGS] in
  def BEQ : TernInst<(outs), (ins target:$to), "beq\t$to", [(TernBranchEqual bb:$to)],
                     IIC_Branch, [WriteBranch]>;

  let isBarrier = true in
  def JMP : TernInst<(outs), (ins target:$to), "jmp\t$to", [(br bb:$to)],
                     IIC_Branch, [WriteBranch]>;
}

// Floating point.

let Predicates = [HasFloat] in {
  def FLD : Load<"fld", FPR, f32, load>;
  def FST : Store<"fst", FPR, f32, store>;
  def FADD : FloatOp<"fadd", fadd, IIC_FAdd, WriteFAdd>;
  def FMUL : FloatOp<"fmul", fmul, IIC_FMul, WriteFMul>;
  def FDIV : FloatOp<"fdiv", fdiv, IIC_FDiv, WriteFDiv>;
}

let Predicates = [HasSqrt], UsesFloatUnit = true in
def FSQRT : TernInst<(outs FPR:$fd), (ins FPR:$fs), "fsqrt\t$fd, $fs",
                     [(set f32:$fd, (fsqrt f32:$fs))], IIC_FSqrt, [WriteFSqrt]>;
