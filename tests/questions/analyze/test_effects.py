"""Dependences through memory and through stacks, and headlines that say what they rest on."""

import pytest

from mddb.cli.tables.analyze import analysis_table
from mddb.targets import target_named
from tests.commands import ROOT
from tests.real_input import program

CPUS = {
    "x86": {"gcc/i386": "znver3", "llvm/X86": "znver3"},
    "aarch64": {"gcc/aarch64": "cortex-a53", "llvm/AArch64": "cortex-a53"},
    "arm": {"gcc/arm": "cortex-a9", "llvm/ARM": "cortex-a9"},
    "riscv": {"gcc/riscv": "sifive-u74", "llvm/RISCV": "sifive-u74"},
}
BRANCHES = {"x86": "jne .L1", "aarch64": "bne .L1", "arm": "bne .L1", "riscv": "bne a6,a7,.L1"}

# The lines before a `|` lead to the loop. Each dependence is (store, load, distance), from line 1.
LOOPS = [
    ("x86", "movl (%rdi),%eax; movl %eax,32(%rdi); addq $4,%rdi", {(2, 1, 8)}),
    ("x86", "movl (%rdi),%eax; movl %eax,36(%rdi); addq $4,%rdi", set()),
    ("x86", "movl 4(%rdi),%eax; movl %eax,(%rdi); addq $4,%rdi", set()),
    ("x86", "movl 4(%rdi),%eax; movl %eax,(%rdi); subq $4,%rdi", {(2, 1, 1)}),
    ("x86", "movl (%rdi),%eax; movl %eax,(%rsi)", set()),
    ("x86", "movq (%rdi),%rax; movl %eax,(%rdi); movb %al,7(%rdi)", {(2, 1, 1), (3, 1, 1)}),
    ("x86", "movl %eax,(%rdi); movq %rax,(%rdi); movl (%rdi),%ecx", {(2, 3, 0)}),
    ("x86", "movq (%rdi),%rdi; movq %rax,(%rdi)", {(2, 1, 1)}),
    ("x86", "movl (%rdi,%rax,4),%ecx; movl %ecx,(%rdi,%rax,8); incq %rax", set()),
    ("x86", "addl $1,(%rdi,%rax,4); incb %al", set()),
    (
        "x86",
        "addl $1,total(%rip); addl $1,other(%rip); movl total+4(%rip),%eax",
        {(1, 1, 1), (2, 2, 1)},
    ),
    ("x86", "movl %eax,64(%rip); movl 64(%rip),%ecx", set()),
    ("x86", "movl %eax,%fs:8; movl %gs:8,%ecx; movl 8,%edx", set()),
    ("x86", "movl %eax,(%rbx); call f; movl (%rbx),%ecx", set()),
    ("x86", "addss (%rdi),%xmm0; movss %xmm0,4(%rdi)", set()),
    ("x86", "prefetcht0 (%rdi); movl (%rdi),%eax; leaq (%rsi),%rcx; movl %eax,(%rsi)", set()),
    ("x86", "pushq %rax; movq (%rsp),%rcx; popq %rbx", {(1, 2, 0), (1, 3, 0)}),
    ("x86", "mov eax,DWORD PTR [rdi+rcx*4-8]; mov DWORD PTR [rdi+rcx*4],eax; inc rcx", {(2, 1, 2)}),
    (
        "x86",
        "leaq 8(%rdi),%rsi | movl (%rdi,%rax),%ecx; movl %ecx,(%rsi,%rax); addq $4,%rax",
        {(3, 2, 2)},
    ),
    (
        "x86",
        "movq %rdi,%rsi | movl %ecx,(%rdi); movl 4(%rsi),%ecx; addq $8,%rdi; addq $4,%rsi",
        set(),
    ),
    ("x86", "movl (%rdi),%eax; addq %rdx,%rdi; movl %eax,(%rdi)", {(3, 1, 1)}),
    ("x86", "movzwl (%rax),%eax; movl %ecx,(%rbx); movq %rbx,%rax", {(2, 1, 1)}),
    ("x86", "movdqu (%rdi),%xmm0; movups %xmm0,20(%rdi); addq $16,%rdi", {(2, 1, 1), (2, 1, 2)}),
    (
        "aarch64",
        "mul x3,x2,x4; ldr x1,[x0,x3]; add x2,x2,1; mul x3,x2,x4; str x1,[x0,x3]",
        {(5, 2, 1)},
    ),
    ("aarch64", "ldr w1,[x0],4; str w1,[x0,4]", {(2, 1, 2)}),
    ("aarch64", "ldp x1,x2,[x0,16]!; str x1,[x0,24]", {(2, 1, 1)}),
    ("aarch64", "ldr w1,[x0,w2,sxtw 2]; add w2,w2,1; str w1,[x0,w2,sxtw 2]", {(3, 1, 1)}),
    ("aarch64", "ldr w1,[x0,:lo12:a]; str w1,[x0,:lo12:a]; ldr w2,[x0,:lo12:b]", {(2, 1, 1)}),
    ("aarch64", "ldr x0,.L5; ldr x1,.L5+8; str x2,[x0,8]; ldr x3,[x1]", set()),
    ("arm", "ldr r1,[fp,#-8]; str r1,[fp,#-8]; strne r2,[fp,#-12]; ldr r3,[fp,#-12]", {(2, 1, 1)}),
    ("arm", "vldr.32 s0,[r0,#-8]; vstr.32 s0,[r0]; add r0,r0,#4", {(2, 1, 2)}),
    ("riscv", "andi a1,a0,3; add a1,a1,a5; lb a2,0(a1); sb a2,0(a1); addi a0,a0,1", {(4, 3, 4)}),
    ("riscv", "lw a0,%lo(a)(a5); sw a0,%lo(a)(a5); lw a1,%lo(b)(a5)", {(2, 1, 1)}),
]


@pytest.fixture
def analyzed(real):
    def analysis(back_end, cpu, lines, branch="jne .L1"):
        if back_end.startswith("llvm"):
            program("llvm-mc-19", "llvm-19")
        before, _, body = lines.rpartition("| ")
        text = "\n".join([*filter(None, [before]), *f".L1: {body}".split("; "), branch])
        return real(back_end).analyze(text=text, cpu=cpu)

    return analysis


def table(answer):
    return analysis_table(answer, every=False).split("\n")


@pytest.mark.parametrize(
    ("back_end", "cpu", "branch", "lines", "wanted"),
    [(*each, BRANCHES[target], *loop) for target, *loop in LOOPS for each in CPUS[target].items()],
)
def test_a_load_waits_for_the_store_of_its_bytes(analyzed, back_end, cpu, branch, lines, wanted):
    (loop,) = analyzed(back_end, cpu, lines, branch).loops
    assert [row.problem for row in loop.body if row.problem] == []
    assert {(x.line, y.line, x.distance) for y in loop.body for x in y.inputs if x.memory} == wanted


@pytest.mark.parametrize(("shift", "waits"), [(32, True), (56, False)])
def test_an_index_that_is_cut_to_a_byte_is_another_index(real, shift, waits):
    text = (
        f".L2: sd a2,0(a0)\nslli a1,a0,{shift}\nsrai a1,a1,{shift}\nld a3,0(a1)\n"
        "addi a0,a0,8\nbne a0,a4,.L2\n"
    )
    (loop,) = real("gcc/riscv").analyze(text=text, cpu="sifive-u74").loops
    assert any(each.memory for each in loop.body[3].inputs) is waits


@pytest.mark.parametrize(("second", "waits"), [(0xF8, True), (0x100, False)])
def test_a_disassembly_tells_where_a_global_is(real, second, waits):
    text = (
        "0000000000001000 <f>:\n"
        " 1000:\tmov    0x100(%rip),%eax\n 1006:\tinc    %eax\n"
        f" 1008:\tmov    %eax,{second:#x}(%rip)\n 100e:\tjne    1000 <f>\n"
    )
    (loop,) = real("gcc/i386").analyze(text=text, cpu="znver3", loops=True)
    assert loop.through_memory == waits


@pytest.mark.parametrize("distance", [1, 2, 3])
def test_chain_and_simulation_divide_by_the_distance(analyzed, distance):
    lines = f"ldr d0,[x0]; fmul d0,d0,d1; str d0,[x0,{8 * distance}]; add x0,x0,8"
    answer = analyzed("llvm/AArch64", "cortex-a55", lines, "bne .L1")
    (loop,), (load, multiply, store) = answer.loops, answer[:3]
    waits = [row.inputs[-1].latency for row in (load, multiply)] + [store.inputs[0].latency]
    assert (loop.chain, loop.through_memory) == (sum(waits) / distance, True)
    assert loop.cycles >= loop.chain
    assert f"memory from 3↑{distance if distance > 1 else ''}: " in table(answer)[5]


@pytest.mark.parametrize(("back_end", "cpu"), CPUS["x86"].items())
def test_values_are_followed_through_the_x87_stack(analyzed, back_end, cpu):
    (loop,) = analyzed(back_end, cpu, "fldl (%rdi); fdivrp %st,%st(1)").loops
    assert (loop.path, loop.chain) == ([2], loop.body[1].latency)
    (loop,) = analyzed(back_end, cpu, "fsqrt; fxch %st(1); fchs; fxch %st(1)").loops
    assert [[x.line for x in row.inputs] for row in loop.body[:4:2]] == [[1], [3]]


def test_push_and_pop_step_the_stack_pointer_for_nothing(analyzed):
    (loop,) = analyzed("llvm/X86", "znver5", "pushq %rax; popq %rbx; decq %rcx").loops
    assert (loop.chain, loop.registers) == (1, ["rcx"])


def test_gcc_s_out_of_order_core_leads_with_chain_and_pressure(analyzed):
    answer = analyzed("gcc/i386", "znver3", "movsd (%rdi),%xmm0; mulsd %xmm1,%xmm0; decq %rcx")
    (loop,) = answer.loops
    assert loop.out_of_order
    assert loop.cycles == max(loop.chain, loop.pressure) < loop.in_order
    assert f"believes {loop.in_order:g}" in table(answer)[3]


def test_a_core_of_unknown_kind_gets_both_figures(gcc_tern):
    answer = gcc_tern.analyze(ROOT / "examples/hash.s", cpu="tern1")
    assert "7 cycles an iteration in order" in table(answer)[1]
    assert table(answer)[2].endswith("out of order it would take 5")


def test_an_open_guard_gives_a_range(gcc_tern):
    answer = gcc_tern.analyze(text=".L1: lw r1,0(r1)\nadd r1,r1,r4\nbne r2,r0,.L1\n", cpu="tern1")
    (loop,) = answer.loops
    low, high = loop.cycles_range
    assert low < high == loop.cycles
    assert f"{low:g} to {high:g} cycles" in table(answer)[1]


def test_an_estimate_from_fallbacks_is_partial(analyzed):
    answer = analyzed("gcc/i386", "znver3", "cvtsi2sdq %rcx,%xmm0; sqrtsd %xmm0,%xmm0; decq %rcx")
    assert "(partial)" in table(answer)[1]
    assert table(answer)[2].strip().startswith("partial: the model has no timing for line")


def test_an_estimate_with_an_assembler_macro_is_partial(analyzed):
    lines = "li a1,0x12345678; li a3,1; mul a2,a2,a1"
    answer = analyzed("llvm/RISCV", "sifive-u74", lines, BRANCHES["riscv"])
    assert answer.loops[0].partial == "only the last instruction of 1 macro timed"


def test_a_packet_issues_together(real):
    program("llvm-mc-19", "llvm-19")
    text = "loop0(.L1,r2)\n.L1: { r0 = add(r3,r3)\n r1 = mpyi(r1,r1) } :endloop0\n"
    answer = real("llvm/Hexagon").analyze(text=text, cpu="hexagonv66")
    (loop,) = answer.loops
    assert [(stall.line, stall.producer) for stall in loop.stalls] == [(2, 3)]
    assert "‖ r1 = mpyi" in "\n".join(table(answer))


@pytest.mark.parametrize(
    ("back_end", "cpu", "branch", "lines"),
    [
        (*each, BRANCHES[target], lines)
        for target, lines in {
            "x86": "addl $1,%eax; addl $1,%ebx; call f; addl %eax,%ebx",
            "aarch64": "add x0,x0,1; add x19,x19,1; bl f; add w19,w19,w0",
            "arm": "add r0,r0,#1; add r4,r4,#1; bl f; add r4,r4,r0",
            "riscv": "addi a0,a0,1; addi s0,s0,1; call f; add s0,s0,a0",
        }.items()
        for each in CPUS[target].items()
    ],
)
def test_the_result_of_a_call_is_not_its_argument(analyzed, back_end, cpu, branch, lines):
    (loop,) = analyzed(back_end, cpu, lines, branch).loops
    assert [[each.line for each in loop.body[n].inputs] for n in (0, 1, 3)] == [[], [4], [2]]


def test_fusion_turns_on_each_line_s_own_operands_and_is_shown(analyzed):
    pairs = [("x0", "x1", 16), ("x2", "x2", 16), ("x3", "x3", 32), ("x4", "x4", 16)]
    lines = "; ".join(f"mov {a},7; movk {b},9,lsl {shift}" for a, b, shift in pairs)
    answer = analyzed("gcc/aarch64", "cortex-a53", lines, "bne .L1")
    assert [row.line for row in answer if row.fused] == [4, 8]
    assert [line.split()[0] for line in table(answer) if ": fused" in line] == ["4", "8"]


def test_a_register_that_the_text_does_not_tell_makes_the_estimate_partial(analyzed):
    (loop,) = analyzed("gcc/rs6000", "power9", "cmpw 0,3,4; isel 3,5,6,lt", "bdnz .L1").loops
    assert loop.partial == "the text does not tell a register read by line 2"


def test_an_x86_comparison_is_fused_with_its_branch(analyzed):
    answer = analyzed("gcc/i386", "znver3", "addq $1,%rax; cmpq %rax,%r9", "jne .L1")
    assert [row.fused for row in answer] == [False, False, True]


X86 = [("gcc/i386", "skylake"), ("llvm/X86", "skylake")]


@pytest.mark.parametrize(("back_end", "cpu"), X86)
@pytest.mark.parametrize("step", ["decq", "incq"])
def test_the_carry_passes_inc_and_dec(analyzed, back_end, cpu, step):
    (loop,) = analyzed(back_end, cpu, f"adcq %rax,%r8; adcq %rbx,%r9; {step} %rcx").loops
    flags = [[x.line for x in row.inputs if "flags" in x.register] for row in loop.body]
    assert flags == [[2], [1], [], [3]]
    assert loop.path == [1, 2]


@pytest.mark.parametrize(("back_end", "cpu"), X86)
@pytest.mark.parametrize(("branch", "lines"), [("jb", [1]), ("jne", [2]), ("ja", [1, 2])])
def test_a_branch_waits_for_the_flags_that_it_tests(analyzed, back_end, cpu, branch, lines):
    answer = analyzed(back_end, cpu, "cmpq %rax,%rbx; decq %rcx", f"{branch} .L1")
    assert [each.line for each in answer[-1].inputs] == lines


@pytest.mark.parametrize(
    ("lines", "may_alias"),
    [
        ("movq (%rsi),%rax; addq $8,%rsi", False),
        ("movq (%rsi),%rax; movq %rax,8(%rsi); addq $8,%rsi", False),
        ("movq (%rsi),%rax; movq %rax,(%rdi); addq $8,%rsi", True),
        ("movzbl (%rsi),%eax; addl $1,(%rdi,%rax,4); addq $1,%rsi", True),
    ],
)
def test_an_estimate_says_if_it_assumes_that_pointers_differ(analyzed, lines, may_alias):
    answer = analyzed("gcc/i386", "skylake", lines)
    assert answer.loops[0].may_alias is may_alias
    assert ("assumes no aliasing" in table(answer)[2]) is may_alias


@pytest.mark.parametrize(
    ("after", "fused"),
    [("movl %esi,%eax", True), ("movl %eax,%esi", False), ("call f", None)],
)
def test_gcc_fuses_no_arithmetic_whose_result_is_never_read(real, after, fused):
    text = f"andl $15,%esi # 5 [c=4 l=3]  *andsi_2/0\nje .L2\nnegl %edx\n.L2: {after}\nret"
    assert real("gcc/i386").analyze(text=text, cpu="skylake")[1].fused is fused


def test_a_note_names_the_plain_lines_that_may_be_atomic(real):
    def notes(text):
        return [x for x in real("gcc/i386").analyze(text=text, cpu="znver3").notes if "atomic" in x]

    assert "line 2 not to be atomic" in notes("addq %rbx,%rax\nmovq %rax,(%rdi)")[0]
    assert notes("movq %rax,(%rdi) # 5 [c=4 l=3]  *movdi_internal/5") == []


@pytest.mark.parametrize(("cpu", "named"), [("znver3", False), ("bonnell", True)])
def test_a_note_names_only_the_hooks_that_act_on_the_cpu(analyzed, cpu, named):
    notes = analyzed("gcc/i386", cpu, "decq %rcx").notes
    assert any("x86-tune-sched-atom.cc" in note for note in notes) is named


def test_units_lose_the_prefix_that_most_of_them_have(analyzed):
    lines = table(analyzed("gcc/i386", "znver3", "movw %cx,(%rax); subq $2,%rax"))
    assert [line.split()[-5] for line in lines if "subq" in line] == ["direct,ieu"]


@pytest.mark.parametrize("target", ["AArch64", "ARM", "Mips", "RISCV", "X86"])
def test_no_list_of_cores_contradicts_llvm_s_model(real, target):
    cores = target_named(target).cores
    rows = real(f"llvm/{target}").sql(
        "SELECT cpu.name, micro_op_buffer_size AS size FROM cpu"
        " JOIN model ON model.id = model_id WHERE micro_op_buffer_size >= 0"
        " AND model.name NOT LIKE 'Generic%' AND model.name != 'NoSchedModel'"
    )
    verdicts = {x["name"]: (cores.is_out_of_order(x["name"]), x["size"] > 1) for x in rows}
    listed = {cpu: each for cpu, each in verdicts.items() if each[0] is not None}
    assert listed
    assert {cpu for cpu, (ours, theirs) in listed.items() if ours != theirs} == set()
