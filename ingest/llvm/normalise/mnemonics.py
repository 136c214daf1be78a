"""Tells the mnemonics of an instruction from its ``AsmString``."""

import re

_VARIANT_MARK = re.compile(r"(\\.|\$\{[^{}]*\}|[{|}])")
_VARIANTS_IN_FIRST_WORD = re.compile(r"\s*[^\s{]*\{")
_OPERAND = re.compile(r"\$\{[^{}]*\}|\$\w+")
_FIRST_WORD = re.compile(r"[A-Za-z_](?:[\w.]|\$\{[^{}]*\}|\$\w+)*")
_GUARD = re.compile(r"if \([^()]*\) *")
_ASSIGNMENT = re.compile(r"\S+ [-+*/%&|^<>]{0,3}= ")
_CALL = re.compile(r"(?<![\w$.])([A-Za-z_][\w.]*+)\(")


def mnemonics(asm: str) -> tuple[str, ...]:
    """Every spelling in lower case, the barest first: ``add{l}`` gives ``add`` and ``addl``."""
    texts = _variants(asm) if _VARIANTS_IN_FIRST_WORD.match(asm) else [asm]
    found = {word.lower().rstrip(".") for text in texts for word in _spellings(text.lstrip())}
    return tuple(sorted(found, key=lambda word: (len(word), word)))


def _variants(asm: str) -> list[str]:
    """The text in the first two syntaxes (CodeGenInstruction::FlattenAsmStringVariants)."""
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
            depth += (piece == "{") - (piece == "}" and depth > 0)
            for text in texts[variant : variant + 1] if depth else texts:
                text.append(piece)
    return ["".join(text) for text in texts]


def _spellings(text: str) -> tuple[str, ...]:
    if guard := _GUARD.match(text):
        text = text[guard.end() :]
    if _ASSIGNMENT.match(text):
        # In algebraic syntax, `$Rd = add($Rs,$Rt)`, the function names the operation.
        call = _CALL.search(text)
        return (call[1],) if call else ()
    word = _FIRST_WORD.match(text)
    if word is None:
        return ()
    # An operand can print inside the word, as the condition does in `vadd${p}.i16`.
    parts = _OPERAND.split(word[0])
    return parts[0], "".join(parts)
