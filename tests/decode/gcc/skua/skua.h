/* Skua, an invented port whose templates are C.  */

#define STACK_POINTER_REGNUM 7
#define ASSEMBLER_DIALECT skua_dialect
#define FP_REG_P(N) ((N) >= 8 && (N) < 12)
#define SKUA_BRANCH(OPCODE, OPERANDS) "b" OPCODE "\t" OPERANDS

#define REGISTER_NAMES \
  { "r0", "r1", "r2", "r3", "r4", "r5", "r6", "sp", "f0", "f1", "f2", "f3", "flags" }
#define ADDITIONAL_REGISTER_NAMES { { "acc", 0 } }

enum reg_class { NO_REGS, GENERAL_REGS, FP_REGS, ALL_REGS, LIM_REG_CLASSES };

#define REG_CLASS_CONTENTS { { 0 }, { 0x00ff }, { 0x0f00 }, { 0x1fff } }
