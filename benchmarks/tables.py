"""Writes tables of timings in which, as in a guide, few instructions repeat."""

import csv
import random
from collections.abc import Sequence
from pathlib import Path

_SCALARS = ("x{}", "w{}")
_FLOATS = ("d{}", "s{}", "h{}", "v{}.2d", "v{}.4s", "v{}.2s", "v{}.8h")
_VECTORS = ("v{}.4s", "v{}.2s", "v{}.8h", "v{}.4h", "v{}.16b", "v{}.8b")
# Mnemonics, their registers, and their operands.
_AARCH64 = (
    ("add adds adc sub subs sbc and ands bic orr orn eor eon", _SCALARS, "{}, {}, {}"),
    ("lsl lsr asr ror mul mneg sdiv udiv", _SCALARS, "{}, {}, {}"),
    ("add sub and ands bic orr eor", _SCALARS, "{}, {}, {}, lsl 3"),
    ("add adds sub subs and orr eor lsl lsr asr ror", _SCALARS, "{}, {}, 4"),
    ("mov mvn neg cmp cmn tst clz cls rbit rev", _SCALARS, "{}, {}"),
    ("csel csinc csinv csneg", _SCALARS, "{}, {}, {}, lt"),
    ("ldr str", (*_SCALARS, "s{}", "d{}", "q{}"), "{}, [x9, 16]"),
    ("ldr str", (*_SCALARS, "s{}", "d{}", "q{}"), "{}, [x9], 16"),
    ("ldp stp", (*_SCALARS, "s{}", "d{}", "q{}"), "{}, {}, [x9, 16]"),
    ("fadd fsub fmul fdiv fabd fmax fmin fmaxnm fminnm fmulx frecps", _FLOATS, "{}, {}, {}"),
    ("fabs fneg fsqrt frinta frintm frintn frintp frintz frecpe frsqrte", _FLOATS, "{}, {}"),
    ("add sub mul mla mls addp smax smin umax umin sabd uabd saba uaba", _VECTORS, "{}, {}, {}"),
    ("sqadd uqadd sqsub uqsub shadd uhadd srhadd urhadd sshl ushl", _VECTORS, "{}, {}, {}"),
    ("cmeq cmge cmgt cmhi cmhs cmtst zip1 zip2 uzp1 uzp2 trn1 trn2", _VECTORS, "{}, {}, {}"),
    ("sshr ushr shl ssra usra srshr urshr sqshl uqshl sli sri", _VECTORS, "{}, {}, 3"),
    ("abs neg cls clz sqabs sqneg rev64", _VECTORS, "{}, {}"),
)
_GPRS = ("%r1{}", "%r1{}d", "%r1{}w")
_XMM, _AVX = ("%xmm{}",), ("%xmm{}", "%ymm{}")
_INTEGER = "add sub adc sbb and or xor cmp test mov imul cmove cmovl bsf popcnt lzcnt"
_ARITHMETIC = "addps addpd subps subpd mulps mulpd divps divpd minps maxpd andps orpd xorps"
_PACKED = (
    "paddb paddw paddd paddq psubb psubw psubd psubq pand por pxor pmullw pmulld pmuldq pminsd"
    " pmaxsd pminub pmaxub pcmpeqb pcmpeqd pcmpgtw pcmpgtq pavgb pshufb punpcklbw packsswb"
)
_SSE = f"{_ARITHMETIC} {_PACKED}"
_VEX = " ".join(f"v{mnemonic}" for mnemonic in _SSE.split())
_X86 = (
    (_INTEGER, _GPRS, "{}, {}"),
    (_INTEGER, _GPRS, "8(%rdi), {}"),
    ("add sub and or xor cmp mov shl shr sar rol", _GPRS, "$3, {}"),
    (_SSE, _XMM, "{}, {}"),
    (_SSE, _XMM, "16(%rdi), {}"),
    (_VEX, _AVX, "{}, {}, {}"),
    (_VEX, _AVX, "32(%rdi), {}, {}"),
    ("vfmadd132ps vfmadd213pd vfmadd231ps vfnmadd231pd vfmsub231ps", _AVX, "{}, {}, {}"),
    ("vmovaps vmovupd vmovdqa vmovdqu vsqrtps vcvtdq2ps vpabsd", _AVX, "{}, {}"),
    ("vmovaps vmovupd vmovdqa vmovdqu vsqrtps vcvtdq2ps vpabsd", _AVX, "32(%rdi), {}"),
)


def assembly_lines(x86: bool, count: int) -> list[str]:
    """Every form is used before one is used again, and then it has other registers."""
    chance = random.Random(0)
    lines: list[str] = []
    while len(lines) < count:
        lines += [
            f"{mnemonic} {operands.format(*map(register.format, chance.sample(range(6), 3)))}"
            for family, registers, operands in (_X86 if x86 else _AARCH64)
            for mnemonic in family.split()
            for register in registers
        ]
    return lines[:count]


def write_table(path: Path, terms: Sequence[str]) -> Path:
    with path.open("w", newline="") as file:
        rows = [(term, 2, 0.5) for term in terms]
        csv.writer(file).writerows([("instruction", "latency", "throughput"), *rows])
    return path
