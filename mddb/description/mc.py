"""The data for decoding LLVM's MCInsts: registers, operand predicates and vector pseudos.

An MCInstPredicate is stored as a ``match_test`` whose one argument is a tree of `Expr` nodes. The
predicate's C++ text is printed from that tree. The table shows the fields of each kind of node:

==============================  ================  =================  ==========================
op                              name              value              args
==============================  ================  =================  ==========================
and, ior, not, cond, const_int                                       as in any `Expr`
match_opcode                                      ``X86::A,X86::B``
eq, ne, lt, le, gt, ge                                               two terms
is_reg, is_imm, is_virtual                        operand number
reg, imm                        FunctionMapper    operand number
operand_count
register                                          ``X86::EAX``
call                            a TIIPredicate                       what it returns
feature                         its record
symbol_ref                                        any other C++
==============================  ================  =================  ==========================
"""

from typing import NamedTuple

from mddb.description.expr import Expr
from mddb.description.place import Place


class Register(NamedTuple):
    """An LLVM register. Two registers overlap if they have a register unit in common.

    ``number`` is set when the register is stored.
    """

    name: str
    place: Place
    units: tuple[int, ...]
    asm_names: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    constant: bool = False
    number: int = 0
    id: int = 0


class Idiom(NamedTuple):
    """A DepBreakingClass: instructions that do not wait for their inputs if ``condition`` holds.

    ``uses`` are the indexes of those inputs, counted from the first operand after the defs. If it
    is empty, all explicit inputs are meant. ``zero`` is true if the result is always 0.
    """

    model: str
    instructions: tuple[str, ...]
    condition: Expr | None
    uses: tuple[int, ...]
    zero: bool
    place: Place
    id: int = 0


class VectorPseudo(NamedTuple):
    """A RISC-V pseudo that carries the timing of the instruction ``base`` at one LMUL and SEW.

    ``lmul`` is a logarithm: -1 is mf2. ``sew`` is None if the pseudo serves every element width.
    """

    name: str
    base: str
    lmul: int
    sew: int | None
    place: Place
    pseudo_id: int = 0


class McInfo(NamedTuple):
    """The data for decoding one LLVM target. Registers are in order of number, from 1."""

    target: str | None
    release: int | None
    registers: tuple[Register, ...] = ()
    idioms: tuple[Idiom, ...] = ()
    vector_pseudos: tuple[VectorPseudo, ...] = ()
