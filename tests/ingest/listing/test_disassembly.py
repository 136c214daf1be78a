"""The same little loop, as each tool prints it."""

import pytest

from mddb.errors import InputError
from mddb.ingest.listing import read_listing

GNU = """
a.o:     file format elf64-x86-64

Disassembly of section .text:

0000000000001100 <sum>:
    1100:\t66 0f 1f 84 00 00 00 \tnopw   0x0(%rax,%rax,1)
    1107:\t00 00
/src/a.c:2
  bad: s += *p;
    1109:\t48 03 07             \tadd    (%rdi),%rax        # 4010 <total>
\t\t\t110b: R_X86_64_PC32\ttotal-0x4
    110c:\t75 fb                \tjne    1109 <sum+0x9>
"""
JUMPS = """
    1100:\t    66 0f 1f 84 00 00 00 \tnopw   0x0(%rax,%rax,1)
    1109:\t/-> 48 03 07             \tadd    (%rdi),%rax
    110c:\t\\-- 75 fb                \tjne    1109 <sum+0x9>
"""
LLVM = """
0000000000001100 <sum>:
    1100: 66 0f 1f 84 00 00 00 00 00   \tnopw\t0x0(%rax,%rax,1)
<L0>:
    1109: 48 03 07                     \tadd\t(%rdi),%rax
    110c: 75 fb                        \tjne\t <L0>
"""
GDB = """(gdb) disassemble /m sum
Dump of assembler code for function sum:
3\t  while (n)
   0x000000000000110c <+12>:\tjne    0x1109 <sum+9>
2\t  s += *p;
   0x0000000000001100 <+0>:\tnopw   0x0(%rax,%rax,1)
=> 0x0000000000001109 <+9>:\tadd    (%rdi),%rax
End of assembler dump.
"""
EXAMINED = """
   0x1100 <sum>:\tnopw   0x0(%rax,%rax,1)
   0x1109 <sum+9>:\tadd    (%rdi),%rax
   0x110c <sum+12>:\tjne    0x1109 <sum+9>
"""
PERF = """ Percent |\tSource code & Disassembly of a for cycles (9 samples, percent: local period)
------------------------------------------------------------------------------------------
         : 5    0000000000001100 <sum>:
         : 6    sum():
    0.00 :   1100:   nopw   0x0(%rax,%rax,1)
         : 2    s += *p;
   98.50 :   1109:   add    (%rdi),%rax // a.c:2
    1.50 :   110c:   jne    1109 <sum+0x9>
"""
FORMS = {
    "objdump": GNU,
    "tabs lost": GNU.expandtabs(),
    "jumps drawn": JUMPS,
    "llvm-objdump": LLVM,
    "gdb": GDB,
    "x/i": EXAMINED,
    "perf": PERF,
}


def statements(text, target="X86"):
    return read_listing(text, "t.txt", target).statements


@pytest.mark.parametrize("form", FORMS)
def test_each_tool_gives_the_same_loop(form):
    nop, add, branch = statements(FORMS[form])
    assert (nop.shown, add.shown) == ("nopw 0x0(%rax,%rax,1)", "add (%rdi),%rax")
    assert branch.line.text.split()[1].startswith(".L")
    assert (add.target, branch.target) == (None, 1)
    assert add.function == (None if form == "jumps drawn" else "sum")
    assert FORMS[form].split("\n")[add.line.number - 1].count("(%rdi)") == 1


def test_bytes_continue_on_the_next_line():
    assert all(not each.shown.startswith("00") for each in statements(GNU))
    assert statements(GNU)[0].shown.startswith("nopw")


def test_dumps_with_and_without_bytes_can_share_a_file():
    assert len(statements(GNU + GDB + GNU)) == 9


def test_a_mnemonic_is_not_taken_for_bytes_nor_bytes_for_a_mnemonic():
    found = statements("  0:\tfadd\td0, d0, d1\n  4:\tfadd\td0, d0, d2", "aarch64")
    assert [each.shown for each in found] == ["fadd d0, d0, d1", "fadd d0, d0, d2"]
    (branch,) = statements("   0:\teafffffe \tb\t0 <f>", "arm")
    assert branch.line.text == "b\t.L0"


def test_halfwords_mean_thumb_and_bare_registers_intel():
    (load,) = statements("   8:\te9d3 3200 \tldrd\tr3, r2, [r3]\t; 0x10", "arm")
    assert (load.shown, load.line.directives) == ("ldrd r3, r2, [r3]", (".thumb",))
    (add,) = statements("   8:\t48 03 07 \tadd    rax,QWORD PTR [rdi]")
    assert add.line.directives == (".intel_syntax noprefix",)


def test_local_symbols_stay_in_their_function_and_a_relocated_jump_leaves_it():
    text = (
        "0000000000000000 <f>:\n   0:\t4501\tli\ta0,0\n"
        "0000000000000002 <.L3>:\n   2:\t157d\taddi\ta0,a0,-1\n"
        "   4:\tfd7d\tbnez\ta0,2 <.L3>\n   6:\tbff5\tj\t0 <g>\n"
    )
    assert [(s.function, s.target) for s in statements(text, "riscv")] == [
        ("f", None),
        ("f", None),
        ("f", 1),
        ("f", None),
    ]


def test_only_a_branch_takes_an_address():
    text = "   0: 78 29 02 00  \tdsll\t$5, $2, 0x4 <f+0x4>\n   4: fe ff 80 14  \tbnez\t$4, 0x0\n"
    shift, branch = statements(text, "Mips")
    assert (shift.line.text, shift.target) == ("dsll\t$5, $2, 0x4", None)
    assert (branch.target, branch.delayed) == (0, True)


def test_a_disassembly_without_addresses_is_refused():
    with pytest.raises(InputError, match="without addresses"):
        statements("<f>:\n\tadd %rsi,%rax\n\tjne <f+0x10>\n")


def test_a_name_for_the_value_of_a_register_is_left_out():
    (call,) = statements("   4: 000080e7  \tjalr\tra <f+0x4>\n", "riscv")
    assert call.line.text == "jalr\tra"
