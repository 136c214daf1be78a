"""Lines as people type them and tools print them, against LLVM 19's back ends."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from mddb.catalog.instructions import reg_operands
from mddb.catalog.reader import Reader
from mddb.catalog.scope import scope
from mddb.decode import decoder
from mddb.decode.llvm import llvm_mc
from mddb.decode.llvm.decoder import opcode_named
from mddb.decode.llvm.facts import pseudos, vtype_text
from mddb.decode.llvm.registers import can_feed
from mddb.description.assembly import AsmLine
from mddb.errors import QueryError, ToolError
from tests.real_input import program

TARGETS = {
    "cortex-a55": "AArch64",
    "neoverse-v2": "AArch64",
    "apple-m1": "AArch64",
    "cortex-a57": "ARM",
    "cortex-m7": "ARM",
    "skylake": "X86",
    "pentium4": "X86",
    "atom": "X86",
    "btver2": "X86",
    "sifive-x280": "RISCV",
    "sifive-e76": "RISCV",
    "rocket-rv64": "RISCV",
    "mips64r2": "Mips",
    "hexagonv66": "Hexagon",
}


def decode_in(path, cpu, *texts, directives=(), mc=None):
    program("llvm-mc-19", "llvm-19")
    with closing(sqlite3.connect(path)) as connection:
        db = Reader(connection)
        asked = scope(db, "llvm", cpu)
        (group,) = asked.cpu_groups(asked.sources[0])
        lines = [AsmLine(n, text, directives=directives) for n, text in enumerate(texts, 1)]
        return decoder(db, group, mc).decode(lines)


@pytest.fixture
def decode(real):
    return lambda cpu, *texts, **options: decode_in(
        real(f"llvm/{TARGETS[cpu]}").path, cpu, *texts, **options
    )


def names(decoded):
    return [line.candidates[0].name if line.candidates else None for line in decoded]


def accesses(line):
    return tuple(" ".join(register.name for register in each) for each in (line.defs, line.uses))


@pytest.mark.parametrize(
    ("cpu", "text", "name", "defs", "uses"),
    [
        ("cortex-a55", "ldr x0, [x1]", "LDRXui", "x0", "x1"),
        ("cortex-a55", "add x0, x0, :lo12:.LC0", "ADDXri", "x0", "x0"),
        ("cortex-a55", "cmp x0, xzr", "SUBSXrs", "nzcv", "x0"),
        ("cortex-a55", "mov w0, #'a'", "MOVZWi", "w0", ""),
        ("skylake", "addq (%rdi), %rax", "ADD64rm", "rax flags", "rax rdi"),
        ("skylake", "add rax, rbx", "ADD64rr", "rax flags", "rax rbx"),
        ("skylake", "push rax", "PUSH64r", "rsp", "rax rsp"),
        ("skylake", "movsx rax, ecx", "MOVSX64rr32", "rax", "ecx"),
        ("skylake", "mov eax, OFFSET FLAT:.LC0", "MOV32ri", "eax", ""),
        ("skylake", "pushl %ebp", "PUSH32r", "esp", "ebp esp"),
        ("pentium4", "ret", "RET32", "", ""),
        ("cortex-a57", "add r0, r1, r2", "ADDrr", "r0", "r1 r2"),
        ("cortex-a57", "ldr r2, [ip, #4]!", "LDR_PRE_IMM", "r2 r12", "r12"),
        ("cortex-a57", "ldm r0, {r1, r2}", "LDMIA", "r1 r2", "r0"),
        ("cortex-a57", "stm r0, {r1, r2}", "STMIA", "", "r0 r1 r2"),
        ("cortex-a57", "vldmia r0!, {s15}", "VLDMSIA_UPD", "r0 s15", "r0"),
        ("cortex-m7", "adds r0, r1, r2", "tADDrr", "r0 cpsr", "r1 r2"),
        ("rocket-rv64", "addi a0, a0, 1", "ADDI", "a0", "a0"),
        ("sifive-x280", "addi a0, a0, 1", "C_ADDI", "a0", "a0"),
        ("sifive-e76", "flw fa0, 4(a0)", "C_FLW", "fa0", "a0"),
        ("mips64r2", "lw v0,0(a0)", "LW", "$2", "$4"),
        ("hexagonv66", "r28 = memw(r7+#8)", "L2_loadri_io", "r28", "r7"),
        ("hexagonv66", "if (p0.new) r3 = ##100000", "C2_cmovenewit", "r3", "p0"),
    ],
)
def test_a_line_is_one_instruction_with_its_registers(decode, cpu, text, name, defs, uses):
    (line,) = decode(cpu, text)
    assert (names([line]), *accesses(line)) == ([name], defs, uses)


@pytest.mark.parametrize(
    ("cpu", "flows"),
    [
        (
            "cortex-a55",
            {
                "b.ne .L3": "branch",
                "b.ne 4005d0 <f<int>+0x20>": "branch",
                "cbz x0, 1b": "branch",
                "bl 0xaaaaaaab1000": "call",
                'b "two words"': "jump",
                "ret": "return",
                "adrp x0, 0xaaaaaaab1000": None,
            },
        ),
        ("skylake", {"jne 4005d0": "branch", "bnd jmp *%rax": "jump", "call f@PLT": "call"}),
        ("cortex-a57", {"b .L2": "jump", "bxeq lr": "branch", "pop {r4, pc}": "return"}),
        ("sifive-x280", {"j .L2": "jump", "jalr ra <f>": "call", "ret": "return"}),
    ],
)
def test_control_flow(decode, cpu, flows):
    decoded = decode(cpu, *flows)
    assert all(names(decoded))
    assert {line.line.text: line.flow for line in decoded} == flows


def test_directives_outrank_the_cpu(decode):
    assert names(decode("cortex-a57", "adds r0, r1, r2", directives=(".thumb",))) == ["tADDrr"]
    compressed = ('.attribute 5, "rv64i2p1_m2p0_c2p0"',)
    assert names(decode("rocket-rv64", "addi a0, a0, 1", directives=compressed)) == ["C_ADDI"]
    plain = (*compressed, ".option norvc")
    assert names(decode("sifive-x280", "addi a0, a0, 1", directives=plain)) == ["ADDI"]


def test_registers_overlap_by_unit(decode):
    lines = decode("cortex-a55", "ld2 {v0.4s, v1.4s}, [x0]", "fmov s1, w0", "fmov s2, w1")
    pair, second, third = (line.defs[0].units for line in lines)
    assert second < pair
    assert third.isdisjoint(pair)
    assert lines[0].uses[0].units == lines[1].uses[0].units


def test_an_idiom_frees_its_inputs_only_where_the_model_declares_it(decode):
    texts = "xorl %eax, %eax", "xorl %ebx, %eax", "sbbl %eax, %eax"
    uses = {cpu: [accesses(line)[1] for line in decode(cpu, *texts)] for cpu in ("btver2", "atom")}
    assert uses["btver2"] == ["", "eax ebx", "flags"]
    assert uses["atom"] == ["eax eax", "eax ebx", "eax eax flags"]


def test_a_macro_is_timed_as_its_last_instruction(decode):
    (line,) = decode("rocket-rv64", "li a0, 0x12345678")
    assert (line.expansion, names([line]), accesses(line)) == (
        ("LUI", "ADDIW"),
        ["ADDIW"],
        ("a0", ""),
    )


def test_the_last_vsetvli_picks_the_pseudo(decode):
    lines = {
        "vfmacc.vv v8, v10, v12": "VFMACC_VV",
        "vsetvli a0, a1, e32, m2, ta, ma": "VSETVLI",
        "vfmacc.vv v8, v12, v14": "PseudoVFMACC_VV_M2_E32",
        "vle8.v v8, (a0)": "PseudoVLE8_V_MF2",
        "vadd.vv v8, v10, v12, v0.t": "PseudoVADD_VV_M2",
        "vsetvl a0, a1, a2": "VSETVL",
        "vadd.vv v8, v10, v12": "VADD_VV",
    }
    assert names(decode("sifive-x280", *lines)) == list(lines.values())


def test_an_instruction_lists_its_pseudos(real):
    with closing(sqlite3.connect(real("llvm/RISCV").path)) as connection:
        db = Reader(connection)
        found = {
            name: {vtype_text(each) for each in pseudos(db, opcode_named(db, 1, name).id)}
            for name in ("VFMACC_VV", "VADD_VV", "ADD")
        }
    assert sorted(found["VFMACC_VV"])[-5:] == [
        "e32, mf2",
        "e64, m1",
        "e64, m2",
        "e64, m4",
        "e64, m8",
    ]
    assert found["VADD_VV"] == {"mf8", "mf4", "mf2", "m1", "m2", "m4", "m8"}
    assert found["ADD"] == set()


def test_a_vector_line_without_a_vsetvli_is_marked_as_the_worst_case(real):
    database = real("llvm/RISCV")
    (line,) = database.latency("vle32.v v8,(a0)", cpu="sifive-p670")
    assert (line.vtype, line.throughput) == ("worst case", 8)
    assert database.latency("add a0,a1,a2", cpu="sifive-p670")[0].vtype is None


def test_a_def_can_feed_only_a_class_that_overlaps_its_own(real):
    with closing(sqlite3.connect(real("llvm/AArch64").path)) as connection:
        db = Reader(connection)
        add, fadd = (reg_operands(db, opcode_named(db, 1, n).id) for n in ("ADDSWri", "FADDDrr"))
        feeds = [[can_feed(db, 1, each, to.uses[0]) for each in add.defs] for to in (add, fadd)]
    assert feeds == [[True, False], [False, False]]


@pytest.mark.parametrize(
    ("cpu", "text", "latencies"),
    [
        ("neoverse-v2", "mov x0, x1", [0]),
        ("neoverse-v2", "add x0, x1, x2, lsl 4", [1]),
        ("neoverse-v2", "add x0, x1, x2, lsl 5", [2]),
        ("neoverse-v2", "add x0, x1, x2, lsr 1", [2]),
        ("btver2", "leaq (%rax,%rbx), %rcx", [1]),
        ("btver2", "leaq 8(%rax,%rbx), %rcx", [2]),
        # This one is decided by C++ that only the compiler has.
        ("apple-m1", "mov v3.16b, v0.16b", [0, 2]),
        # llvm-mca adds the cycle by which the address is needed early.
        ("cortex-m7", "ldr r1, [r1]", [2]),
    ],
)
def test_operands_settle_variants(real, cpu, text, latencies):
    program("llvm-mc-19", "llvm-19")
    (row,) = real(f"llvm/{TARGETS[cpu]}").analyze(text=text, cpu=cpu).lines
    assert row.latencies == latencies


def test_flags_without_a_write_are_as_slow_as_their_instruction(real):
    program("llvm-mc-19", "llvm-19")
    text = "cmp w9, w8\ncset w9, le"
    _, row = real("llvm/AArch64").analyze(text=text, cpu="cortex-a55").lines
    assert [(each.register, each.latencies) for each in row.inputs] == [("nzcv", [3])]


def test_a_bad_line_has_its_own_problem_and_spoils_no_other(decode):
    problems = {
        "bogus x0": "llvm-mc: unrecognized instruction mnemonic",
        "mov x0, 0x123456789": "llvm-mc: expected compatible register or logical immediate",
        ".rept 3": "it is a directive, not an instruction",
        'bl "f': 'its " is not closed',
        "nop /* so": "its /* is not closed",
        "nop\n.end": "it has more than one line",
        "mov x0, \N{MINUS SIGN}1": "it has the character U+2212, which no assembler takes",
        "nop " * 600: "it is longer than the limit of 2,000 characters",
        "here:": "llvm-mc finds no instruction in it",
        "nop": None,
    }
    assert [line.problem for line in decode("cortex-a55", *problems)] == list(problems.values())


@pytest.mark.parametrize("before", ["a: ", "nop; ", "/**/", "1:"])
def test_a_line_cannot_run_a_directive(decode, tmp_path, before):
    (tmp_path / "more.s").write_text("ret\n")
    directives = f'.include "{tmp_path}/more.s"', ".macro nop", ".if 0", ".end"
    decoded = decode("cortex-a55", *(before + each for each in directives), "nop")
    assert names(decoded) == [None] * len(directives) + ["HINT"]


def script(folder, body):
    path = folder / "llvm-mc"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def test_a_whole_file_takes_one_process(decode, tmp_path):
    mc = script(tmp_path, f'echo >> {tmp_path}/runs; exec llvm-mc-19 "$@"')
    assert all(names(decode("skylake", *(f"addq ${n}, %rax" for n in range(500)), mc=mc)))
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_crash_is_blamed_on_its_line(decode, tmp_path):
    body = 'text=$(cat); case "$text" in *yield*) exit 9;; esac; echo "$text" | llvm-mc-19 "$@"'
    decoded = decode("cortex-a55", "nop", "yield", "ret", mc=script(tmp_path, body))
    assert names(decoded) == ["HINT", None, "RET"]
    assert "crashed" in decoded[1].problem


def test_a_later_release_is_read_by_names(decode):
    (line,) = decode("cortex-a55", "ldr x0, [x1]", mc=program("llvm-mc-22", "llvm-22"))
    assert (names([line]), accesses(line)) == (["LDRXui"], ("x0", "x1"))


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE instruction SET opcode = opcode + 1",
        "UPDATE mc_register SET number = number + 1",
    ],
)
def test_numbers_of_an_edited_source_are_not_trusted(real, tmp_path, edit):
    program("llvm-mc-22", "llvm-22")
    path = shutil.copy(real("llvm/ARM").path, tmp_path)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(edit)
    assert accesses(*decode_in(path, "cortex-a57", "add r1, r2, r3")) == ("r1", "r2 r3")
    with pytest.raises(ToolError, match="llvm-mc-19 prints numbers that are not those of llvm/ARM"):
        decode_in(path, "cortex-a57", "add r1, r2, r3", mc="llvm-mc-19")


@pytest.mark.parametrize(
    ("target", "cpu", "text"),
    [
        ("X86", "skylake", "incl %eax"),
        ("PowerPC", "pwr9", "add 3, 4, 5"),
        ("Mips", "mips64r2", "addu $2, $3, $4"),
    ],
)
def test_a_gained_register_is_noticed_however_registers_are_spelled(
    real, tmp_path, target, cpu, text
):
    path = shutil.copy(real(f"llvm/{target}").path, tmp_path)
    assert decode_in(path, cpu, text, mc="llvm-mc-19")[0].candidates
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE mc_register SET number = number + 1")
    with pytest.raises(ToolError, match="prints numbers that are not those of"):
        decode_in(path, cpu, text, mc="llvm-mc-19")


def test_the_x87_stack_does_not_pass_for_a_gained_register(real):
    (line,) = decode_in(real("llvm/X86").path, "skylake", "faddp %st, %st(1)", mc="llvm-mc-19")
    assert line.candidates


def test_without_llvm_mc_the_error_names_the_way_out(real, monkeypatch):
    with closing(sqlite3.connect(real("llvm/ARM").path)) as connection:
        db = Reader(connection)
        asked = scope(db, None, "cortex-m7")
        monkeypatch.setenv("PATH", "")
        with pytest.raises(ToolError, match=r"none is on PATH.*apt install llvm-19.*--mc"):
            decoder(db, *asked.cpu_groups(asked.sources[0])).decode([AsmLine(1, "nop")])


def test_a_target_that_llvm_mc_lacks(both_terns):
    with pytest.raises(ToolError, match=r"cannot assemble for llvm/Tern .*tern"):
        decode_in(both_terns.path, "tern1", "nop")


def test_a_source_without_its_target_is_refused(both_terns, tmp_path):
    path = shutil.copy(both_terns.path, tmp_path)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM mc_target")
    with pytest.raises(QueryError, match="not a whole target"):
        decode_in(path, "tern1", "nop")


def test_an_instruction_that_a_later_release_renamed(decode, monkeypatch):
    later = program("llvm-mc-22", "llvm-22")
    (line,) = decode("cortex-a55", "nop", mc=later)
    assert line.problem == "llvm-mc takes it for NOP, which llvm/AArch64 lacks; use llvm-mc 19"
    monkeypatch.setattr(llvm_mc, "programs", lambda *_: iter([later, "llvm-mc-19"]))
    assert names(decode("cortex-a55", "nop", "ldr x0, [x1]")) == ["HINT", "LDRXui"]
