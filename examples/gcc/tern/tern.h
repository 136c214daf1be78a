/* The processors and registers of the Tern, an invented core.  */

/* In the order of the attribute "cpu".  */
enum tern_processor { PROCESSOR_TERN1, PROCESSOR_TERN2 };

extern enum tern_processor tern_tune;

#define STACK_POINTER_REGNUM 30

#define REGISTER_NAMES						\
{ "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",	\
  "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",	\
  "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",	\
  "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",	\
  "f0",  "f1",  "f2",  "f3",  "f4",  "f5",  "f6",  "f7",	\
  "f8",  "f9",  "f10", "f11", "f12", "f13", "f14", "f15",	\
  "f16", "f17", "f18", "f19", "f20", "f21", "f22", "f23",	\
  "f24", "f25", "f26", "f27", "f28", "f29", "f30", "f31" }

enum reg_class { NO_REGS, GENERAL_REGS, FP_REGS, ALL_REGS, LIM_REG_CLASSES };

#define REG_CLASS_CONTENTS		\
{ { 0x00000000, 0x00000000 },		\
  { 0xffffffff, 0x00000000 },		\
  { 0x00000000, 0xffffffff },		\
  { 0xffffffff, 0xffffffff } }
