"""``--explain``: the steps from an instruction to its number, each with its line."""

from mddb.engine.answer import Step
from mddb.engine.catalog import Core
from mddb.engine.latency import explain_gcc, explain_llvm
from mddb.engine.latency.links import Link
from mddb.engine.latency.pairs import Pair
from mddb.engine.latency.parties import Party
from mddb.engine.reader import Reader
from mddb.engine.stored.instructions import instruction
from mddb.engine.stored.timings import Outcome
from mddb.engine.terms.matches import INSTRUCTION
from mddb.logic.names import some


def explain_outcome(db: Reader, core: Core, party: Party, outcome: Outcome) -> list[Step]:
    compiler = explain_gcc if core.source.compiler == "gcc" else explain_llvm
    return [*_role(db, core, party), *compiler.alone(db, core, party, outcome)]


def explain_link(db: Reader, pair: Pair, link: Link) -> list[Step]:
    compiler = explain_gcc if pair.core.source.compiler == "gcc" else explain_llvm
    roles = [*_role(db, pair.core, pair.producer), *_role(db, pair.core, pair.consumer)]
    return list(dict.fromkeys([*roles, *compiler.paired(db, pair, link)]))


def _role(db: Reader, core: Core, party: Party) -> list[Step]:
    witnesses = party.match.witnesses
    if not witnesses or party.match.kind == INSTRUCTION:
        return []
    numbered = core.source.compiler == "gcc"
    names = some((f"{w.name} #{w.alternative}" if numbered else w.name for w in witnesses), 5)
    where = instruction(db, witnesses[0].instruction_id).where
    return [Step(f"the role has {party.name} from {names}", where)]
