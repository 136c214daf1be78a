"""Lines of real libraries and of GCC's own output that a template spells otherwise."""

import pytest

CPUS = {"i386": "skylake-avx512", "aarch64": "neoverse-v1", "riscv": "sifive-u74"}


@pytest.mark.parametrize(
    ("port", "text", "insn"),
    [
        ("i386", "vcmpltps %zmm1,%zmm2,%k1", "avx512f_cmpv16sf3"),
        ("i386", "vcmpltps k1, zmm2, zmm1", "avx512f_cmpv16sf3"),
        ("i386", "vpcmpeqb (%rdi),%ymm16,%k1", "*avx512vl_eqv32qi3_1"),
        ("i386", "vpcmpltub %ymm30,%ymm27,%k5{%k1}", "avx512vl_ucmpv32qi3_mask"),
        ("i386", "xchg %eax,(%r14)", "atomic_exchangesi"),
        ("i386", "movzwq %bx,%r11", "*zero_extendhisi2"),
        ("i386", "addr32 adox %r15,%r14", "adddi3_carry"),
        ("aarch64", "ld1b {z1.b}, p0/z, [x1, #1, mul vl]", "maskloadvnx16qivnx16bi"),
        ("aarch64", "ld2d {z0.d - z1.d}, p0/z, [x1, x3, lsl 3]", "vec_mask_load_lanesvnx4divnx2di"),
        ("aarch64", "st2d {z2.d, z3.d}, p0, [x0]", "vec_mask_store_lanesvnx4divnx2di"),
        ("aarch64", "cntd x6", "*movdi_aarch64"),
        ("aarch64", "incb x3, all, mul #2", "*adddi3_aarch64"),
        ("aarch64", "addvl x1, x2, #2", "*adddi3_aarch64"),
        ("aarch64", "incw z0.s", "addvnx4si3"),
        ("riscv", "sc.w.aq a3,a4,(s0)", "atomic_cas_value_strongsi"),
    ],
)
def test_a_line_is_decoded(real, port, text, insn):
    (row,) = real(f"gcc/{port}").analyze(text=text, cpu=CPUS[port])
    assert insn in row.instructions


def inputs(answer):
    return [sorted(each.line for each in row.inputs) for row in answer]


def test_adcx_and_adox_have_a_flag_each(real):
    text = "xor %eax,%eax\nadcx %rbx,%r8\nadox %rbx,%r9\nadcx %rbx,%r10\nadox %rbx,%r11"
    assert inputs(real("gcc/i386").analyze(text=text, cpu="haswell")) == [[], [1], [1], [2], [3]]


def test_a_structure_load_writes_each_vector(real):
    text = "ld2d {z0.d - z1.d}, p0/z, [x1]\nfneg z3.d, p0/m, z1.d\nst2d {z2.d - z3.d}, p0, [x0]"
    assert inputs(real("gcc/aarch64").analyze(text=text, cpu="neoverse-v1")) == [[], [1], [2]]


@pytest.mark.parametrize(("operands", "latency"), [("x1, x4", 1), ("x4, x1", 2)])
def test_a_guard_reads_a_static_table_of_the_port_that_it_comes_from(real, operands, latency):
    text = f"sub x1, x2, x3\nadd x0, {operands}, lsr 3"
    (feed,) = real("gcc/aarch64").analyze(text=text, cpu="cortex-a53")[1].inputs
    assert feed.latencies == [latency]


@pytest.mark.parametrize(
    ("port", "cpu", "text", "register"),
    [
        ("loongarch", "la464", "mul.d $a0,$a1,$a2\nadd.d $t0,$r4,$zero", "$r4"),
        ("loongarch", "la464", "fadd.d $fa0,$ft0,$fs1\nfmul.d $f1,$f0,$f0", "$f0"),
        ("mips", "24kc", "addu $v0,$a0,$s1\naddu $t0,$2,$2", "$2"),
        ("rs6000", "power7", "cmpw 0,3,4\nbeq 0,.L1", "cr0"),
    ],
)
def test_a_register_is_known_by_each_of_its_names(real, port, cpu, text, register):
    rows = real(f"gcc/{port}").analyze(text=text, cpu=cpu)
    assert [each.register for each in rows[1].inputs] == [register]
