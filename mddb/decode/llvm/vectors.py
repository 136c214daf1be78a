"""RISC-V vector instructions, whose timing is that of a pseudo for each LMUL and SEW.

The choice of a pseudo follows llvm-mca's RISCVInstrumentManager.
"""

import re
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.decode.llvm.facts import OperandFacts

_SETS_VTYPE = ("VSETVLI", "VSETIVLI", "VSETVL")
_VTYPE_OPERAND = 2
# These name their own element width, and scale LMUL to keep the ratio. A mask's is 8.
_OWN_WIDTH = re.compile(r"V[LS](?:S?E([0-9]+)|M)_V")


class VectorType(NamedTuple):
    """``lmul`` is the logarithm: -1 is mf2."""

    lmul: int
    sew: int


class VectorPseudo(NamedTuple):
    """``sew`` is None if the pseudo serves every element width."""

    instruction_id: int
    name: str
    lmul: int
    sew: int | None

    @property
    def label(self) -> str:
        """As ``vsetvli`` spells it: ``e32, m2``."""
        lmul = f"m{'f' * (self.lmul < 0)}{2 ** abs(self.lmul)}"
        return f"e{self.sew}, {lmul}" if self.sew else lmul


@remembered
def pseudos(db: Reader, instruction_id: int) -> list[VectorPseudo]:
    """The pseudos that an instruction stands for, one for each SEW and LMUL, in that order."""
    found: dict[tuple[int, int], VectorPseudo] = {}
    for pseudo in db.records(VectorPseudo, "mc/vector_pseudos", id=instruction_id):
        found.setdefault((pseudo.sew or 0, pseudo.lmul), pseudo)
    return [found[key] for key in sorted(found)]


def type_after(instruction: OperandFacts, before: VectorType | None) -> VectorType | None:
    """None once the type comes from a register."""
    if instruction.opcode not in _SETS_VTYPE:
        return before
    vtype = instruction.operand(_VTYPE_OPERAND)
    if not isinstance(vtype, int):
        return None
    return VectorType((vtype & 3) - (vtype & 4), 8 << (vtype >> 3 & 7))


def pseudo_under(
    db: Reader, instruction_id: int, name: str, vtype: VectorType
) -> VectorPseudo | None:
    lmul, sew = vtype
    if own := _OWN_WIDTH.fullmatch(name):
        sew = int(own[1] or 8)
        lmul += sew.bit_length() - vtype.sew.bit_length()
    fitting = {each.sew: each for each in pseudos(db, instruction_id) if each.lmul == lmul}
    return fitting.get(sew) or fitting.get(None)
