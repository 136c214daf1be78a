// Eight integer registers, four floating-point registers and the condition flags.

class TernReg<bits<16> number, string name> : Register<name> {
  let Namespace = "Tern";
  let HWEncoding = number;
}

foreach n = 0...7 in
  def R#n : TernReg<n, "r"#n>;
foreach n = 0...3 in
  def F#n : TernReg<n, "f"#n>;
def FLAGS : TernReg<0, "flags">;

def GPR : RegisterClass<"Tern", [i32], 32, (sequence "R%u", 0, 7)>;
def FPR : RegisterClass<"Tern", [f32], 32, (sequence "F%u", 0, 3)>;
def CCR : RegisterClass<"Tern", [i32], 32, (add FLAGS)> {
  let isAllocatable = false;
}
