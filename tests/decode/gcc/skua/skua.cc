const char *
skua_output_move (rtx dest, rtx src)
{
  if (MEM_P (dest))
    return "st\t%1,%0";
  if (MEM_P (src))
    return FP_REG_P (REGNO (dest)) ? "fld\t%0,%1" : "ld\t%0,%1";
  return REG_P (src) ? "mv\t%0,%1" : "li\t%0,%1";
}

static void
skua_print_operand (FILE *file, rtx op, int letter)
{
  switch (letter)
    {
    case 'i':
      if (!REG_P (op))
	fputs ("i", file);
      break;
    case 'C':
      fputs (GET_RTX_NAME (GET_CODE (op)), file);
      break;
    case '~':
      if (TARGET_WIDE)
	putc ('w', file);
      break;
    default:
      output_addr_const (file, op);
    }
}

bool
skua_address_dep_p (rtx_insn *producer, rtx_insn *consumer)
{
  rtx result = SET_DEST (single_set (producer));
  return reg_overlap_mentioned_p (result, XEXP (SET_DEST (single_set (consumer)), 0));
}

#define TARGET_PRINT_OPERAND skua_print_operand

struct gcc_target targetm = TARGET_INITIALIZER;
