/* The Tern's target hooks.  */

/* %C is the name of a comparison, and %z prints a zero as r0.  */

static void
tern_print_operand (FILE *file, rtx op, int letter)
{
  if (letter == 'C')
    fputs (GET_RTX_NAME (GET_CODE (op)), file);
  else if (letter == 'z' && op == const0_rtx)
    fputs (reg_names[0], file);
  else if (REG_P (op))
    fputs (reg_names[REGNO (op)], file);
  else if (MEM_P (op))
    output_address (GET_MODE (op), XEXP (op, 0));
  else
    output_addr_const (file, op);
}

#undef TARGET_PRINT_OPERAND
#define TARGET_PRINT_OPERAND tern_print_operand

/* How many insns the scheduler may issue in a cycle.  */

static int
tern_issue_rate (void)
{
  return tern_tune == PROCESSOR_TERN2 ? 2 : 1;
}

#undef TARGET_SCHED_ISSUE_RATE
#define TARGET_SCHED_ISSUE_RATE tern_issue_rate
