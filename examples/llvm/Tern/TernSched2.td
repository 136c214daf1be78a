// tern2: dual issue, out of order, described with a machine model.

def Tern2Model : SchedMachineModel {
  let IssueWidth = 2;
  let MicroOpBufferSize = 16;
  let LoadLatency = 4;
  let MispredictPenalty = 8;
  let UnsupportedFeatures = [HasSqrt];
}

// x ^ x is zero whatever x holds, so the renamer deals with it.
def IsZeroIdiom : MCSchedPredicate<CheckSameRegOperand<1, 2>>;

let SchedModel = Tern2Model in {

def T2Int0   : ProcResource<1>;
def T2Int1   : ProcResource<1>;
def T2Int    : ProcResGroup<[T2Int0, T2Int1]>;
def T2Memory : ProcResource<2>;
def T2Float  : ProcResource<1>;

// Only one of the two memory pipes can store.
let Super = T2Memory in
def T2Store : ProcResource<1>;

let BufferSize = 0 in
def T2Divider : ProcResource<1>;

def : WriteRes<WriteALU, [T2Int]>;
def : WriteRes<WriteAddress, [T2Int]>;
def : WriteRes<WriteBranch, [T2Int0]>;
def : WriteRes<WriteMul, [T2Int1]> { let Latency = 3; }
def : WriteRes<WriteDiv, [T2Int1, T2Divider]> { let Latency = 12; let ReleaseAtCycles = [1, 10]; }
def : WriteRes<WriteLoad, [T2Memory]> { let Latency = 4; }
def : WriteRes<WriteStore, [T2Store]>;
def : WriteRes<WriteFAdd, [T2Float]> { let Latency = 3; }
def : WriteRes<WriteFMul, [T2Float]> { let Latency = 4; }
def : WriteRes<WriteFDiv, [T2Float, T2Divider]> { let Latency = 10; let ReleaseAtCycles = [1, 8]; }
def : WriteRes<WriteFSqrt, []> { let Unsupported = true; }

def T2Write_2cyc_Int0 : SchedWriteRes<[T2Int0]> { let Latency = 2; }
def : SchedAlias<WriteShift, T2Write_2cyc_Int0>;

// Loaded data is forwarded to the ALUs, and the addend of a multiply-add is read late.
def : ReadAdvance<ReadALU, 1, [WriteLoad]>;
def : ReadAdvance<ReadAddend, 3>;

// A byte takes one more cycle to extend.
def T2WriteLoadByte : SchedWriteRes<[T2Memory]> { let Latency = 5; }
def : InstRW<[T2WriteLoadByte], (instrs LDB)>;

// An unsigned divide has no signs to fix up.
def T2WriteDivUnsigned : SchedWriteRes<[T2Int1, T2Divider]> {
  let Latency = 11;
  let ReleaseAtCycles = [1, 9];
}
def : InstRW<[T2WriteDivUnsigned], (instregex "DIVU")>;

def T2WriteZero : SchedWriteRes<[]> { let Latency = 0; }
def T2WriteXor : SchedWriteVariant<[
  SchedVar<IsZeroIdiom, [T2WriteZero]>,
  SchedVar<NoSchedPred, [WriteALU]>
]>;
def : InstRW<[T2WriteXor, ReadALU, ReadALU], (instrs XORrr)>;

def : InstRW<[WriteALU], (instrs COPY)>;

}
