"""The syntax of LLVM's ``AsmString``: its variants in braces, and the operands in it."""

import re

OPERAND = re.compile(r"(?<!\\)\$(?:\{([^{}:]*)[^{}]*\}|(\w+))")
FIRST_WORD = re.compile(r"[A-Za-z_](?:[\w.]|\$\{[^{}]*\}|\$\w+)*(?:[+-](?!\S))?")

_VARIANT_MARK = re.compile(r"(\\.|\$\{[^{}]*\}|[{|}])")


def operand_name(operand: re.Match[str]) -> str:
    """The name in ``$name``, ``${name}`` or ``${name:modifier}``."""
    return operand[1] or operand[2] or ""


def variants(asm: str) -> list[str]:
    """The AsmString in assembly variants 0 and 1: ``mov{l|}`` gives ``movl`` and ``mov``.

    This follows CodeGenInstruction::FlattenAsmStringVariants.
    """
    texts: tuple[list[str], list[str]] = ([], [])
    depth = variant = 0
    for piece in _VARIANT_MARK.split(asm):
        if piece == "{" and depth == 0:
            depth, variant = 1, 0
        elif piece == "}" and depth == 1:
            depth = 0
        elif piece == "|" and depth:
            variant += 1
        else:
            if piece == "{":
                depth += 1
            elif piece == "}" and depth > 0:
                depth -= 1
            for text in texts[variant : variant + 1] if depth else texts:
                text.append(piece)
    return ["".join(text) for text in texts]
