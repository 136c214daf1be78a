"""Mnemonics and lines of assembly on an invented port whose templates are C, and on real ones."""

from pathlib import Path

import pytest

from mddb import QueryError
from tests.conftest import ingested


@pytest.fixture(scope="module")
def skua(tmp_path_factory):
    path = tmp_path_factory.mktemp("skua") / "mddb.sqlite"
    with ingested(path, Path(__file__).parent / "skua") as database:
        yield database


def forms(database, term, cpu=None):
    return [(row.asm, row.latency) for row in database.latency(term, cpu=cpu)]


def insns(database, term):
    return [f"{row.producer}/{row.alternative}" for row in database.latency(term)]


def analyzed(database, text, cpu="skua"):
    return list(database.analyze(text=text, cpu=cpu))


def inputs(row):
    return {each.register: (each.line, each.latencies) for each in row.inputs}


@pytest.mark.parametrize(
    ("mnemonic", "expected"),
    [
        ("ld", [("ld r0, (mem)", 3), ("ld r0, (mem)", 9)]),
        ("fld", [("fld f0, (mem)", 4)]),
        ("st", [("st r0, (mem)", 1)]),
        ("add", [("add r0, r1, r2", 1)]),
        ("addiw", [("addiw r0, r1, imm", 1)]),
        ("sh2add", [("sh2add r0, r1", 2)]),
        ("negl", [("negl r0, r1", 1)]),
        ("neg", [("neg r0, r1", 1)]),
        ("fdiv.s", [("fdiv.s f0, f1", 20)]),
        ("FADD.S", [("fadd.s f0, f1", 5)]),
        ("bne", [("bne label", 1)]),
        ("swap1", [("swap1 r0, r1; ...", 2)]),
    ],
)
def test_a_mnemonic_has_its_forms_with_the_ordinary_one_first(skua, mnemonic, expected):
    assert forms(skua, mnemonic) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ld r1, 8(r2)", ["*movsi/2"]),
        ("LD  acc,0x8(sp)", ["*movsi/2"]),
        ("fld f1,(r2)", ["*movsi/3"]),
        ("li r1,255", ["*movsi/1", "*li_wide/0"]),
        ("li r1,256", ["*li_wide/0"]),
        ("sh3add r1,r2", ["*shift_add/0"]),
    ],
)
def test_a_line_is_the_alternatives_that_its_operands_fit(skua, line, expected):
    assert insns(skua, line) == expected


def test_the_mnemonic_tells_the_operator_of_a_shared_pattern(skua):
    rows = analyzed(skua, "fdiv.s f0,f1  # 7 [c=4 l=4] *float_op\nfadd.s f0,f1\n")
    assert [row.latencies for row in rows] == [[20], [5]]


def test_a_note_names_the_insn_that_plain_text_would_not(skua):
    (row,) = analyzed(skua, "\tld\tr1,(r2)\t# 5\t[c=4 l=4]  atomic_load\n")
    assert (row.instructions, row.latencies) == (["atomic_load"], [9])


def test_rtl_gives_the_registers_where_code_hides_the_template(skua):
    text = """
#(insn 5 4 6 (set (reg:SI 1 r1 [orig:90 x ] [90])
#        (mem:SI (reg:SI 2 r2) [1 S4 A32])) 1 {*movsi}
#     (nil))
\tunheard\tof\t# 5\t[c=4 l=4]  *movsi/2
\tmv\tr3,r1
"""
    assert inputs(analyzed(skua, text)[1]) == {"r1": (5, [3])}


def test_a_condition_reads_the_flags(skua):
    assert inputs(analyzed(skua, "cmp r1,r2\nbeq .L2\n")[1]) == {"flags": (1, [1])}


def test_an_operand_that_is_not_printed_again_is_still_read(skua):
    rows = analyzed(skua, "ld r1,(r2)\nsh1add r1,r3\n")
    assert inputs(rows[1]) == {"r1": (1, [3])}


@pytest.mark.parametrize(("store", "cycles"), [("st r3,4(r1)", 6), ("st r1,4(r3)", 2)])
def test_a_guard_in_the_ports_c_is_run(skua, store, cycles):
    assert inputs(analyzed(skua, f"sh1add r1,r2\n{store}\n")[1]) == {"r1": (1, [cycles])}


def test_the_lines_of_one_template_are_one_insn(skua):
    first, second, third = analyzed(skua, "swap1 r1,r2\nswap2 r2,r1\nli r3,300\n")
    assert (first.latencies, second.part_of, third.part_of) == ([2], 1, None)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("ld r1", "no template prints ld with these operands; ask for ld alone"),
        ("addi r1,r2,r3,r4", "no template prints addi with these operands"),
        ("frob r1", r"no template prints frob; C code hides .* secret \(skua.md:\d+\)"),
        ("xyzzy", "matches nothing .* C code hides what 1 insn can print"),
    ],
)
def test_what_cannot_be_decoded_says_why(skua, term, message):
    with pytest.raises(QueryError, match=message):
        skua.latency(term)


@pytest.mark.parametrize(
    ("port", "cpu", "term", "first"),
    [
        ("riscv", "sifive-u74", "ld", ("ld t0, (mem)", 3)),
        ("riscv", "sifive-u74", "slli", ("slli t0, t1, imm", 2)),
        ("riscv", "sifive-u74", "lui", ("lui t0, imm", 1)),
        ("riscv", "sifive-u74", "beq", ("beq t0, t1, label", 1)),
        ("aarch64", "cortex-a53", "cmp", ("cmp w0, w1", 3)),
        ("aarch64", "cortex-a53", "mov", ("mov w0, w1", 3)),
        ("aarch64", "cortex-a53", "cset", ("cset w0, cond", 3)),
        ("aarch64", "cortex-a53", "ldr x0, [x1]", ("ldr x0, [x1]", 4)),
        ("arm", "cortex-a9", "addeq", ("addeq r0, r1, r2", 2)),
        ("arm", "cortex-a9", "ldr", ("ldr r0, [mem]", 4)),
        ("arm", "cortex-a9", "mov", ("mov r0, r1", 2)),
        ("arm", "cortex-a9", "vldr", ("vldr s0, [mem]", 4)),
        ("i386", "znver3", "idiv", ("idiv eax", 12)),
        ("i386", "znver3", "sall", ("sall %cl, %edx", 1)),
        ("mips", "24kc", "addiu", ("addiu $2, $3, imm", 1)),
        ("i386", "znver3", "divsd", ("divsd %xmm0, %xmm1", 13)),
        ("i386", "znver3", "popcnt", ("popcnt eax, edx", 1)),
        ("i386", "znver3", "lea", ("lea eax, addr", 1)),
        ("i386", "znver3", "vaddps", ("vaddps %xmm0, %xmm1, %xmm2", 3)),
        ("mips", "24kc", "mult", ("mult $1, $2", 1)),
        ("rs6000", "power9", "lwz", ("lwz 0, (mem)", 4)),
    ],
)
def test_the_ordinary_form_comes_first_in_a_real_port(real, port, cpu, term, first):
    assert forms(real(f"gcc/{port}"), term, cpu)[0] == first


@pytest.mark.parametrize(
    ("port", "cpu", "line", "insn"),
    [
        ("aarch64", "cortex-a53", "b.ne 4c <f+0x4c>", "condjump"),
        ("aarch64", "cortex-a53", "csel w0, w0, w1, cc", "*cmovsi_insn"),
        ("aarch64", "cortex-a53", "movi v3.8h, 0x2", "*aarch64_simd_movv8hi"),
        ("arm", "cortex-a9", "push {r4, r5, r6, lr}", "*push_multi"),
        ("arm", "cortex-a9", "bne .L3", "arm_cond_branch"),
        ("arm", "cortex-a9", "vldmia r0!, {s14}", "*movsf_vfp"),
        ("i386", "znver3", "mov rax, QWORD PTR [rdi+8]", "*movdi_internal"),
        ("i386", "znver3", "shl $0x3,%rax", "*ashldi3_1"),
        ("i386", "znver3", "xorl %eax, %eax", "*movsi_xor"),
        ("i386", "znver3", "lock incl (%rdi)", "*atomic_fetch_add_cmpsi"),
        ("mips", "74kf", "blez a2,e0", "*branch_ordersi"),
        ("mips", "24kc", "div $4,$5", "divmodsi4_hilo_di"),
        ("mips", "24kc", "ddivu zero,a0,a1", "udivmoddi4_hilo_ti"),
        ("mips", "24kc", "ll $2,0($4)", "sync_addsi"),
        ("mips", "24kc", "sc $2,0($4)", "sync_addsi"),
        ("arm", "cortex-a9", "tbb [pc, r0]", "*thumb2_casesi_internal"),
        ("arm", "cortex-a9", "vldr s0, [r0]", "*movsf_vfp"),
        ("riscv", "sifive-u74", "sc.w a0,a1,(a2)", "atomic_cas_value_strongsi"),
        ("riscv", "sifive-u74", "add a0,a0,4", "adddi3"),
        ("rs6000", "power9", "mtctr 9", "*movdi_internal64"),
        ("rs6000", "power9", "ble 0,.L20", "*cbranch"),
        ("s390", "z14", "cgije %r3,0,.L4", "*cmp_and_br_signed_di"),
    ],
)
def test_real_ports_decode_as_compilers_and_disassemblers_spell(real, port, cpu, line, insn):
    assert insn in analyzed(real(f"gcc/{port}"), line, cpu)[0].instructions


@pytest.mark.parametrize("move", ["mflo $2", "mfhi $2"])
def test_a_mips_multiply_feeds_both_halves_of_the_accumulator(real, move):
    multiply, row = analyzed(real("gcc/mips"), f"mult $4, $5\n{move}\n", "24kc")
    assert multiply.latencies == [1]
    assert {(each.line, *each.latencies) for each in row.inputs} == {(1, 1)}


def test_an_assembler_macro_is_marked_and_comes_after_the_instruction(real):
    assert [*dict(forms(real("gcc/riscv"), "lw", "sifive-e76"))][:2] == [
        "lw t0, (mem)",
        "lw t0, const (macro)",
    ]


def test_an_example_names_each_register_at_its_size(real):
    assert "vadd.f32 q0, q1, q2" in dict(forms(real("gcc/arm"), "vadd.f32", "cortex-a9"))


def test_a_form_keeps_the_dot_that_its_mnemonic_ends_with(real):
    rows = real("gcc/rs6000").latency("mulld", cpu="power9")
    assert [(row.asm, row.throughput) for row in rows[:2]] == [
        ("mulld 0, 1, 2", 0.25),
        ("mulld. 0, 1, 2", 0.5),
    ]


@pytest.mark.parametrize(
    ("port", "cpu", "line", "insn"),
    [
        ("aarch64", "cortex-a57", "cneg w4, w4, mi", "csneg3si_insn"),
        ("aarch64", "cortex-a57", "ld2 { v4.16b, v5.16b }, [x4]", "aarch64_simd_ld2v16qi"),
        ("arm", "cortex-a7", "bl f", "*call_symbol"),
        ("arm", "cortex-a7", "bl .L3", "*thumb_jump"),
        ("arm", "cortex-a7", "bne .L3", "arm_cond_branch"),
        ("i386", "skylake", "jmp *%rax", "*indirect_jump"),
        ("i386", "skylake", "call *%rax", "*call"),
        ("i386", "skylake", "jae .L3", "*jcc"),
        ("i386", "skylake", "cmovnael %eax, %ebx", "*movsicc_noc"),
        ("i386", "znver3", "vpaddd %xmm0, %xmm1, %xmm2", "*addv4si3"),
        ("mips", "octeon", "daddu $gp, $ra, $a0", "*adddi3"),
        ("mips", "octeon", "mul $2,$2,$3", "mulsi3_mul3"),
        ("rs6000", "power9", "bl f", "*call_localsi"),
        ("rs6000", "power9", "b .L3", "jump"),
        ("rs6000", "power9", "cmpwi 0,9,0", "*cmpsi_signed"),
        ("s390", "z15", "j .L5", "*jump64"),
    ],
)
def test_estimates_go_by_the_likeliest_candidate(real, port, cpu, line, insn):
    assert analyzed(real(f"gcc/{port}"), line, cpu)[0].instructions[0] == insn


def test_a_line_that_is_no_insn_of_its_own_belongs_to_the_one_before(real):
    divide, trap = analyzed(real("gcc/mips"), "divu $0,$4,$5\nteq $5,$0,7\n", "i6400")
    assert (divide.latency, trap.part_of) == (32, 1)


def test_a_tail_call_does_not_fall_through(real):
    text = ".L1:\n addi a0,a0,1\n tail f\n bne a0,a1,.L1\n"
    assert real("gcc/riscv").analyze(text=text, cpu="sifive-u74", loops=True) == []


@pytest.mark.parametrize(
    ("port", "cpu", "text", "fed"),
    [
        ("aarch64", "cortex-a57", "ldp x4, x9, [x8]\nadd x0, x9, 1", True),
        ("aarch64", "cortex-a57", "ldp x4, x9, [x8]\nadd x0, x5, 1", False),
        ("arm", "cortex-a7", ".thumb\nlsrs r0, r0, #5\nbne .L1", True),
        ("mips", "5kf", "ld s8,80(sp)\ndsllv v0,v1,s8", True),
        ("s390", "z15", "lr %r6,%r3\nsllk %r2,%r1,0(%r6)", True),
    ],
)
def test_plain_text_reads_and_writes_the_right_registers(real, port, cpu, text, fed):
    first, second = analyzed(real(f"gcc/{port}"), text, cpu)
    assert (first.problem, second.problem, bool(second.inputs)) == (None, None, fed)


def test_code_that_would_never_end_on_unknown_operands_is_cut_short(tmp_path):
    (port := tmp_path / "port").mkdir()
    (port / "port.md").write_text(
        '(define_insn "li" [(set (match_operand:SI 0 "register_operand" "=r")'
        ' (match_operand:SI 1 "const_int_operand" "i"))] ""'
        " { return load (INTVAL (operands[1])); })\n"
    )
    (port / "port.cc").write_text(
        "const char *\nload (int i)\n{\n"
        '  if (i < 16)\n    return "li %0,%1";\n'
        "  while (1)\n    if (i & 1)\n      i >>= 1;\n    else\n      break;\n"
        "  if (i & 2)\n    return load (i >> 2);\n  return load (i >> 3);\n}\n"
    )
    with ingested(tmp_path / "mddb.sqlite", port) as database:
        assert [row.mnemonics for row in database.instructions()] == [["li"]]
