"""Tells the mnemonics of an instruction from its ``AsmString``."""

import re

from mddb.asm_string import FIRST_WORD, OPERAND, variants

_VARIANTS_IN_FIRST_WORD = re.compile(r"\s*(?:[^\s{$]|\$\{[^{}]*\}|\$)*+\{")
_GUARD = re.compile(r"if \([^()]*\) *")
_ASSIGNMENT = re.compile(r"\S+ [-+*/%&|^<>]{0,3}= ")
_CALL = re.compile(r"(?<![\w$.])([A-Za-z_][\w.]*+)\(")


def mnemonics(asm: str) -> tuple[str, ...]:
    """Every spelling in lower case, the barest first: ``add{l}`` gives ``add`` and ``addl``."""
    found = {spelling.lower() for word in first_words(asm) for spelling in _spellings(word)}
    return tuple(sorted(found, key=lambda word: (len(word), word)))


def first_words(asm: str) -> list[str]:
    """The word that names the operation in each syntax, with any operands inside it."""
    texts = variants(asm) if _VARIANTS_IN_FIRST_WORD.match(asm) else [asm]
    return [word for text in texts if (word := _first_word(text.lstrip()))]


def _first_word(text: str) -> str | None:
    if guard := _GUARD.match(text):
        text = text[guard.end() :]
    if _ASSIGNMENT.match(text):
        # In algebraic syntax, `$Rd = add($Rs,$Rt)`, the function names the operation.
        call = _CALL.search(text)
        return call[1] if call else None
    word = FIRST_WORD.match(text)
    return word[0] if word else None


def _spellings(word: str) -> tuple[str, ...]:
    """An operand can print inside the word, as the condition does in ``vadd${p}.i16``."""
    if "$" not in word:
        return (word,)
    return word.partition("$")[0].rstrip("."), OPERAND.sub("", word).rstrip(".")
