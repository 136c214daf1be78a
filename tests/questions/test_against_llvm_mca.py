"""A chain of one instruction runs at the pace that llvm-mca 19 gives it on in-order cores."""

import json
import subprocess

import pytest

from tests.real_input import program

LINKS = 100

# Each line of assembly feeds its result to every operand that could take it.
CORTEX_A55 = {
    "ADDXri": "add x0, x0, #1",
    "ADCXr": "adc x0, x0, x0",
    "CSELXr": "csel x0, x0, x0, eq",
    "LSLVXr": "lsl x0, x0, x0",
    "CLZXr": "clz x0, x0",
    "EXTRXrri": "extr x0, x0, x0, #3",
    "MADDWrrr": "madd w0, w0, w0, w0",
    "MADDXrrr": "madd x0, x0, x0, x0",
    "SDIVWr": "sdiv w0, w0, w0",
    "UDIVXr": "udiv x0, x0, x0",
    "LDRXui": "ldr x0, [x0]",
    "FADDDrr": "fadd d0, d0, d0",
    "FMULSrr": "fmul s0, s0, s0",
    "FMADDDrrr": "fmadd d0, d0, d0, d0",
    "FDIVSrr": "fdiv s0, s0, s0",
    "FDIVDrr": "fdiv d0, d0, d0",
    "FSQRTDr": "fsqrt d0, d0",
    "ADDv4i32": "add v0.4s, v0.4s, v0.4s",
    "MULv4i32": "mul v0.4s, v0.4s, v0.4s",
    "FMLAv4f32": "fmla v0.4s, v0.4s, v0.4s",
}
SIFIVE_U74 = {
    "ADD": "add a0, a0, a0",
    "ADDI": "addi a0, a0, 100",
    "ADDW": "addw a0, a0, a0",
    "SLL": "sll a0, a0, a0",
    "SRLI": "srli a0, a0, 3",
    "MUL": "mul a0, a0, a0",
    "MULW": "mulw a0, a0, a0",
    "DIV": "div a0, a0, a0",
    "DIVW": "divw a0, a0, a0",
    "REM": "rem a0, a0, a0",
    "LD": "ld a0, 1000(a0)",
    "LBU": "lbu a0, 0(a0)",
    "FADD_S": "fadd.s fa0, fa0, fa0",
    "FADD_D": "fadd.d fa0, fa0, fa0",
    "FMUL_D": "fmul.d fa0, fa0, fa0",
    "FMADD_D": "fmadd.d fa0, fa0, fa0, fa0",
    "FDIV_S": "fdiv.s fa0, fa0, fa0",
    "FDIV_D": "fdiv.d fa0, fa0, fa0",
    "FSQRT_D": "fsqrt.d fa0, fa0",
    "FSGNJ_D": "fsgnj.d fa0, fa0, fa0",
}
CORES = [
    ("AArch64", "aarch64", "cortex-a55", CORTEX_A55),
    ("RISCV", "riscv64", "sifive-u74", SIFIVE_U74),
]


def mca_paces(triple, cpu, assembly):
    """The cycles that more iterations add, so that filling and draining cancel out."""
    text = "".join(f"# LLVM-MCA-BEGIN\n{line}\n# LLVM-MCA-END\n" for line in assembly.values())
    command = [program("llvm-mca-19", "llvm-19"), f"-mtriple={triple}", f"-mcpu={cpu}", "--json"]

    def totals(iterations):
        output = subprocess.check_output(
            [*command, f"--iterations={iterations}"], input=text, text=True
        )
        regions = json.loads(output)["CodeRegions"]
        return [region["SummaryView"]["TotalCycles"] for region in regions]

    runs = zip(assembly, totals(LINKS), totals(2 * LINKS), strict=True)
    return {name: (long - short) / LINKS for name, short, long in runs}


def mddb_pace(database, cpu, name):
    rows = database.simulate(f"insn:{name}", cpu=cpu, chain=True, repeat=2 * LINKS + 1)
    assert rows[0].when is None
    return (rows[-1].issue - rows[LINKS].issue) / LINKS


@pytest.mark.parametrize(("target", "triple", "cpu", "assembly"), CORES, ids=[c[2] for c in CORES])
def test_cycles_per_link(real, target, triple, cpu, assembly):
    database = real(f"llvm/{target}")
    expected = mca_paces(triple, cpu, assembly)
    assert {name: mddb_pace(database, cpu, name) for name in assembly} == expected
