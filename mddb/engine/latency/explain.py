"""``--explain``: the steps from an instruction to its number, each with its line."""

from mddb.answer import Step
from mddb.catalog.instructions import instruction
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.engine.latency import explain_gcc, explain_llvm
from mddb.engine.latency.links import Link
from mddb.engine.latency.pairs import Pair
from mddb.engine.latency.parties import Party
from mddb.names import some
from mddb.terms.matches import INSTRUCTION
from mddb.timing.outcomes import Outcome


def explain_outcome(db: Reader, cpu_group: CpuGroup, party: Party, outcome: Outcome) -> list[Step]:
    compiler = explain_gcc if cpu_group.source.compiler == "gcc" else explain_llvm
    return [*_role(db, cpu_group, party), *compiler.alone(db, cpu_group, party, outcome)]


def explain_link(db: Reader, pair: Pair, link: Link) -> list[Step]:
    compiler = explain_gcc if pair.cpu_group.source.compiler == "gcc" else explain_llvm
    roles = [*_role(db, pair.cpu_group, pair.producer), *_role(db, pair.cpu_group, pair.consumer)]
    return list(dict.fromkeys([*roles, *compiler.paired(db, pair, link)]))


def _role(db: Reader, cpu_group: CpuGroup, party: Party) -> list[Step]:
    witnesses = party.match.witnesses
    if not witnesses or party.match.kind == INSTRUCTION:
        return []
    numbered = cpu_group.source.compiler == "gcc"
    names = some((f"{w.name} #{w.alternative}" if numbered else w.name for w in witnesses), 5)
    where = instruction(db, witnesses[0].instruction_id).where
    return [Step(f"the role has {party.name} from {names}", where)]
