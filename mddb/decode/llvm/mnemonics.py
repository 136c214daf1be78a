"""The instructions that a mnemonic alone can be, for an LLVM source."""

from mddb.catalog.forms import assembly_form, fixed_operands, plainness
from mddb.catalog.matches import Match, role_instructions
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.decode.llvm.facts import OperandFacts
from mddb.decode.llvm.vectors import VectorPseudo
from mddb.records.instructions import ROLES

WORST_CASE = "no vsetvli"


def with_forms(db: Reader, source: Source, matches: list[Match], mnemonic: str) -> list[Match]:
    """Plainest first, each with its assembly and with the operands that an alias fixes."""
    players = {match.id for role in ROLES for match in role_instructions(db, source.id, role)}
    forms = {match.id: assembly_form(db, match.id, mnemonic) for match in matches}
    ranks = {
        match.id: (*plainness(db, match.id, mnemonic), match.id not in players) for match in matches
    }
    vtypes = {}
    for base in matches:
        found = db.records(VectorPseudo, "mc/vector_pseudos", id=base.id)
        for pseudo in found:
            own = pseudo.instruction_id
            vtypes[base.id], vtypes[own], forms[own] = WORST_CASE, pseudo.label, forms[base.id]
            ranks[own] = (*ranks[base.id], pseudo.lmul, pseudo.sew or 0)
    return [
        match._replace(
            asm=forms[match.id], vtype=vtypes.get(match.id), facts=_fixed(db, match, mnemonic)
        )
        for match in sorted(matches, key=lambda match: ranks[match.id])
    ]


def _fixed(db: Reader, match: Match, mnemonic: str) -> OperandFacts | None:
    fixed = fixed_operands(db, match.id, mnemonic)
    return OperandFacts(match.name, tuple(map(fixed.get, range(max(fixed) + 1)))) if fixed else None
