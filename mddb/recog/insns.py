"""A GCC insn decoded from a line of assembly: its RTL, its control flow, and tests on it."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from mddb.conditions import c_tree
from mddb.description.assembly import Flow
from mddb.description.expr import Expr
from mddb.description.rtx import Rtx
from mddb.port_c.rtlanal import effects
from mddb.port_c.values import Value, enumerator
from mddb.recog.port import InsnAlternative, StoredPort

_RETURNS = ("return", "simple_return")
_LOCAL_LABEL = re.compile(r"[.$]L\w*$", re.IGNORECASE)


@dataclass(eq=False)
class DecodedInsn:
    """An alternative of an insn, with the operands that a line of assembly gives it.

    It implements `conditions.cases.Facts`, so it can decide the tests in a condition.

    ``made``: the insn's RTL body, or a function that builds the body lazily.
    ``flags``: the values of the port's macros that the assembly's directives determine.
    ``unused``: the results that GCC's ``-dP`` output marks as ``REG_UNUSED``.
    ``unshown``: RTL for the register reads and writes that the line shows but the body omits.
    ``guesses``: the number of reasons to doubt that this alternative printed the line.
    ``parts``: cached answers to hooks' questions about the RTL (`timing.gcc.hook_questions`).
    """

    port: StoredPort
    alternative: InsnAlternative
    made: Rtx | Callable[[], Rtx]
    operands: Mapping[int, Rtx]
    flags: Mapping[str, int] = field(default_factory=dict)
    unused: tuple[Rtx, ...] = ()
    unshown: tuple[Rtx, ...] = ()
    guesses: int = 0
    parts: dict[Hashable, Value] = field(default_factory=dict, init=False)

    @cached_property
    def body(self) -> Rtx:
        return self.made() if callable(self.made) else self.made

    @property
    def effects(self) -> Rtx:
        return Rtx("parallel", None, ((self.body, *self.unshown),))

    def holds(self, test: Expr) -> bool | None:
        if test.value and test.value in self.flags:
            return bool(self.flags[test.value])
        name, arguments = _call_in(test.tree) if test.tree else (None, ())
        return self.test(name, *map(self._argument, arguments)) if name else None

    def test(self, name: str, *arguments: Value) -> bool | None:
        """Whether a C function returns true, with this as the current insn; None if unknown."""
        given = {"operands": dict(self.operands), "insn": self.rtx, **self.flags}
        given["which_alternative"] = self.alternative.number
        return self.port.holds(name, *arguments, given=given)

    @cached_property
    def rtx(self) -> Rtx:
        """The insn as the `Rtx` that is passed to the port's C (see `port_c.rtlanal`)."""
        count = max(self.operands, default=-1) + 1
        operands = tuple(self.operands.get(n) or Rtx(None) for n in range(count))
        code = "call_insn" if self.calls else "jump_insn" if self.flow else "insn"
        return Rtx(code, None, (self.body, operands, self.unused))

    @cached_property
    def calls(self) -> bool:
        parts = list(effects(self.body))
        sources = [each.args[1] for each in parts if each.code == "set"]
        return any(each.code == "call" for each in (*parts, *sources))

    @cached_property
    def flow(self) -> Flow | None:
        parts = list(effects(self.body))
        conditional = self.body.code == "cond_exec"
        if self.calls:
            # A tail call can be recognised only by the pattern's name.
            tail = "sibcall" in self.alternative.name
            return "call" if not tail else "branch" if conditional else "return"
        for each in parts:
            if each.code == "set" and each.args[0].code == "pc":
                if conditional or each.args[1].code == "if_then_else":
                    return "branch"
                return "return" if each.args[1].code in _RETURNS else "jump"
        if any(each.code in _RETURNS for each in parts):
            return "branch" if conditional else "return"
        return None

    def _argument(self, tree: Expr) -> Value:
        if (number := c_tree.operand_number(tree)) is not None:
            return self.operands.get(number) or Rtx(None)
        text = tree.value or ""
        if text.endswith("mode"):
            return enumerator(text) if text not in ("Pmode", "word_mode") else ("id", text)
        return self.rtx if text == "insn" else dict(self.operands)


def by_flow(insns: Sequence[DecodedInsn], operands: str) -> list[DecodedInsn]:
    """The candidate insns for a line, with the likelier first when both jumps and calls match.

    Jumps come first if a tail call also matches, or if the target is a local label. Otherwise calls
    come first, since a jump prints a call instruction only to reach a distant label.
    """
    tail_call = any(insn.calls and insn.flow != "call" for insn in insns)
    jump = any(insn.flow and not insn.calls for insn in insns)
    if jump and (tail_call or _LOCAL_LABEL.search(operands)):
        return sorted(insns, key=lambda insn: insn.calls)
    return sorted(insns, key=lambda insn: insn.flow != "call")


@cache
def _call_in(tree: Expr) -> tuple[str | None, tuple[Expr, ...]]:
    """The function that a test calls, and its arguments.

    The result is (None, ()) unless each argument is a mode, an operand, ``insn`` or ``operands``.
    """
    name, arguments = c_tree.called(tree), tree.args
    if tree.op == "eq" and c_tree.called(tree.args[0]) == "GET_MODE":
        name, arguments = "is_mode", (*tree.args[0].args, tree.args[1])
    return (name, arguments) if arguments and all(map(_is_known, arguments)) else (None, ())


def _is_known(argument: Expr) -> bool:
    text = argument.value or ""
    is_mode = text.isidentifier() and text.endswith("mode")
    return is_mode or text in ("insn", "operands") or c_tree.operand_number(argument) is not None
