"""Inputs to start from, made of the example target."""

import re
import subprocess

from tests.commands import ROOT
from tests.real_input import llvm_19

TERN = ROOT / "examples/llvm/Tern"


def run_tblgen(action):
    tblgen, include = llvm_19()
    command = [tblgen, action, "-I", include, "-I", TERN, TERN / "Tern.td"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def dumps():
    """For each of the example's files, its records and all that they refer to."""
    texts = run_tblgen("--print-detailed-records").split("- Records (")[1].split("\n\n")
    starts = re.compile(r"(\S+)  \|[^|]+\|\n  (?:Superclasses|Defm sequence):")
    records = {}
    for text in texts[1:]:
        if start := starts.match(text):
            records[name := start[1]] = text.rstrip("\n")
        else:
            records[name] += "\n\n" + text
    registers = [name for name, text in records.items() if "Superclasses: (Register)" in text]
    for file in sorted(TERN.glob("*.td")):
        own = [name for name, text in records.items() if f"|{file.name}:" in text.split("Super")[0]]
        # A few records at a time keep the seeds small, and so the fuzzer quick.
        for first in range(0, len(own), 12):
            roots = ["ADDrr", *registers, *own[first : first + 12]]
            models = {m for n in roots for m in re.findall(r"= (Tern\dModel)", records[n])}
            roots += [n for n, t in records.items() for m in models if f'"{m[:5].lower()}"' in t]
            yield dump_of([records[name] for name in sorted(_reached(records, roots))])


def dump_of(records):
    rule = "-" * 20
    heading = f"DETAILED RECORDS for file Tern.td\n\n{rule} Records ({len(records)}) {rule}\n"
    return heading + "".join(f"\n{record}\n" for record in records)


def _reached(records, roots):
    found, pending = set(roots), list(roots)
    while pending:
        values = re.findall(r" = (.*)  \|", records[pending.pop()])
        fresh = (set(re.findall(r"\w+", " ".join(values))) & records.keys()) - found
        found |= fresh
        pending += fresh
    return found


def generated_tables():
    """The file cut down to its last rows, renumbered from 0, since a small seed runs quickly."""
    text = run_tblgen("-gen-instr-info")
    kept = []
    opcodes = [int(n) for n in re.findall(r"\{ (\d+),.*// Inst #\d+ = ", text)]
    first = max(opcodes) - 11
    for line in text.split("\n"):
        if row := re.match(r"(\s*\{ )(\d+)(,.*// Inst #.*)", line):
            kept += [f"{row[1]}{int(row[2]) - first}{row[3]}"] * (int(row[2]) >= first)
        elif not re.match(r"\s*(?:\w+\s*= \d+,|[\dU, ]+$|/\* [A-Z_]\w* \*/|-1, |\w+, )", line):
            kept.append(line)
    yield re.sub(rf"(InitMCInstrInfo\(.*){len(opcodes)}", r"\g<1>12", "\n".join(kept))


def excerpts():
    """Stretches of the sources and of the generated table, as each kind of search shows them."""
    texts = {file.name: file.read_text() for file in sorted(TERN.glob("*.td"))}
    table = re.findall(r".*(?:MCOI::|// Inst #).*", next(generated_tables()))
    texts["TernGenInstrInfo.inc"] = "\n".join(table)
    for name, text in texts.items():
        lines = list(enumerate(text.split("\n"), 1))
        for first in range(0, len(lines), 30):
            some = lines[first : first + 40]
            yield "\n".join(line for _, line in some)
            yield "\n".join(f"{name}:{n}:{line}" for n, line in some if n % 7)
            yield f"Lines Matching refs:x\n{name}\n" + "\n".join(f"{n} {t}" for n, t in some[::2])
            yield "\n".join(f"{name}{':-'[n % 2]}{line}" for n, line in some)


def listings():
    """The example's loop, as each tool prints it."""
    text = (ROOT / "examples/hash.s").read_text()
    yield text
    yield f"# LLVM-MCA-BEGIN hash\n{text}# LLVM-MCA-END\n.macro m\n/* a\nb */ .endm\n.set push\n"
    insn = "#(insn 7 (set (reg:SI 5)\n#   (const_int 0)))\n"
    yield re.sub(r"(?m)^(\t\w.*)", rf"{insn}\1\t# 7\t[c=4 l=4]  *movsi/1", text)
    yield "{ loop0(.L1,r7) }\n.L1:\n{\nr0 = add(r0,r2); r2 = memw(r3++#4)\n} :endloop0\n"
    code = re.findall(r"(?m)^\t(\w.*)", text.replace(".L2", "4 <hash+0x4>"))
    for heading, margin in (
        ("a.o:  file format elf32-tern\n00000000 <hash>:", "  {0:x}:\t01 02 03 04 \t"),
        ("Dump of assembler code for function hash:", "=> 0x{0:08x} <+{0}>:\t"),
        ("       : 0  00000000 <hash>:", "  12.50 :   {0:x}:  "),
    ):
        yield "\n".join([heading, *(margin.format(4 * n) + line for n, line in enumerate(code))])
