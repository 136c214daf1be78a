"""The instructions that a mnemonic alone can be, for an LLVM source."""

from mddb.catalog.features import lacked_by
from mddb.catalog.forms import assembly_form, fixed_operands, plainness
from mddb.catalog.matches import Match, role_instructions
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source
from mddb.decode.llvm.facts import OperandFacts
from mddb.decode.llvm.vectors import VectorPseudo
from mddb.records.instructions import ROLES

_WORST_CASE = "worst case"
_AFTER_ALL_LMULS = 4


def with_forms(db: Reader, source: Source, matches: list[Match], mnemonic: str) -> list[Match]:
    """Plainest first, each with its assembly and with the operands that an alias fixes."""
    players = {match.id for role in ROLES for match in role_instructions(db, source.id, role)}
    forms = {match.id: assembly_form(db, match.id, mnemonic) for match in matches}
    ranks = {match.id: _rank(db, source, match, mnemonic, match.id in players) for match in matches}
    vtypes = {}
    for base in matches:
        found = db.records(VectorPseudo, "mc/vector_pseudos", id=base.id)
        for pseudo in found:
            own = pseudo.instruction_id
            vtypes[base.id], vtypes[own], forms[own] = _WORST_CASE, pseudo.label, mnemonic
            forms[base.id] = mnemonic
            ranks[own] = (*ranks[base.id], pseudo.lmul, pseudo.sew or 0)
        ranks[base.id] += (_AFTER_ALL_LMULS,)
    return [
        match._replace(
            asm=forms[match.id], vtype=vtypes.get(match.id), facts=_fixed(db, match, mnemonic)
        )
        for match in sorted(matches, key=lambda match: ranks[match.id])
    ]


def _rank(
    db: Reader, source: Source, match: Match, mnemonic: str, plays_role: bool
) -> tuple[int, ...]:
    """What more CPUs have is plainer: NEON comes before SVE, and SSE before AVX-512."""
    pseudo, beyond_integers, *rest = plainness(db, match.id, mnemonic)
    return pseudo, beyond_integers, lacked_by(db, source, match.id), not plays_role, *rest


def _fixed(db: Reader, match: Match, mnemonic: str) -> OperandFacts | None:
    fixed = fixed_operands(db, match.id, mnemonic)
    return OperandFacts(match.name, tuple(map(fixed.get, range(max(fixed) + 1)))) if fixed else None
