"""Writes AArch64 listings of any length, in which few lines repeat."""

import random
from pathlib import Path

_FORMS = (
    "add x{a}, x{b}, x{c}",
    "add x{a}, x{b}, {n}",
    "sub w{a}, w{b}, w{c}",
    "and x{a}, x{b}, x{c}",
    "eor x{a}, x{b}, x{c}, lsr {shift}",
    "lsl x{a}, x{b}, {shift}",
    "mov x{a}, x{b}",
    "madd x{a}, x{b}, x{c}, x{a}",
    "cmp x{a}, x{b}",
    "csel x{a}, x{b}, x{c}, lt",
    "ldr x{a}, [x{b}, {n}]",
    "ldr w{a}, [x{b}, x{c}, lsl 2]",
    "ldrb w{a}, [x{b}, {n}]",
    "str x{a}, [x{b}, {n}]",
    "ldr d{a}, [x{b}, {n}]",
    "fadd d{a}, d{b}, d{c}",
    "fmul s{a}, s{b}, s{c}",
    "fmadd d{a}, d{b}, d{c}, d{a}",
    "add v{a}.4s, v{b}.4s, v{c}.4s",
    "fmla v{a}.2d, v{b}.2d, v{c}.2d",
)


def write_listing(path: Path, lines: int, loop_lines: int = 20) -> Path:
    """``lines`` instructions, in loops of ``loop_lines`` each."""
    chance, text = random.Random(0), []
    for loop in range(lines // loop_lines):
        text.append(f".L{loop}:")
        for _ in range(loop_lines - 1):
            a, b, c = chance.sample(range(16), 3)
            numbers = {"n": 8 * chance.randrange(64), "shift": chance.randrange(1, 32)}
            text.append("\t" + chance.choice(_FORMS).format(a=a, b=b, c=c, **numbers))
        text.append(f"\tbne .L{loop}")
    path.write_text("\n".join(text) + "\n")
    return path
