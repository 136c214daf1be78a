"""``query latency PRODUCER``: the latency, throughput and units of one instruction or class.

An insn's *chain* is its latency when the consumer is a copy of the same insn.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from mddb.answer import Answer, Pages, Step
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.features import all_lack
from mddb.catalog.instructions import RegOperand
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup
from mddb.conditions.cases import Assumptions
from mddb.conditions.text import by_predicate_names, c_text
from mddb.decode import Decoded, mnemonic_matches
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.questions.sharing import RowCpus, Shared, SideMember, plainest_first
from mddb.terms.notes import role_steps
from mddb.terms.resolve import Resolved, resolve
from mddb.terms.term import MAX_SOURCES_IN_DETAIL, PRODUCER, parse
from mddb.timing import sched_insns, scheduled_alike, stand_in
from mddb.timing.dependence import Chain, chain, decisive, feeding
from mddb.timing.model import InsnCost, SchedInsn, Scheduled
from mddb.timing.outcomes import class_on_model

# The most matches that a table may show, summed over all models. Costing that many takes seconds.
MAX_TABLE_COSTS = 100_000
# A port's cost hook is skipped for a list with more matches than this, as it could take minutes.
_MOST_HOOKED = 2_000
_NO_CHAINS = (
    "the cost hook is not run for so long a list, so 'into itself' is unknown; narrow the term"
)
_MATCHES_ON_A_PAGE = 500
_ADJUSTED = (
    "the compiler's code changes this declared latency; 'into itself' is the scheduler's figure"
)
_Page = list[tuple[CpuGroup, Sequence[Match]]]


@dataclass(frozen=True, kw_only=True)
class LatencyRow:
    """One class that an instruction can get. The first row whose ``when`` holds applies.

    chain         the latency into a copy of the same instruction
    chain_if      maps a guard to the latency that replaces ``chain`` when the guard holds
    instructions  for an LLVM class, the number of instructions that list it
    overridden    how many of those instructions get a different class from an InstRW

    docs/latency.md describes the other fields.
    """

    source: str
    cpus: list[str]
    models: list[str]
    producer: str
    alternative: int | None
    class_: str | None
    latency: int | None
    chain: int | None
    chain_if: dict[str, int | None]
    uops: int | None
    throughput: float | None
    units: list[str] | None
    when: str | None
    via: str | None
    where: Place | None
    instructions: int | None
    overridden: int | None
    steps: list[Step] | None
    available: bool | None
    needs: list[str] | None
    asm: str | None
    vtype: str | None
    result_latency: int | None
    stage_latency: int | None
    chain_by_use: dict[str, int]
    implicit_defs: list[str]
    implicit_uses: list[str]
    predicate: str | None
    chosen_where: Place | None
    chain_def: str | None
    guessed: bool
    selectable_cpus: list[str]
    chain_fallbacks: list[str]
    only_if: str | None


class _OwnFigures(NamedTuple):
    class_name: str | None
    cost: InsnCost
    chain: Chain
    chosen_where: Place | None


class _ClassUsers(NamedTuple):
    """How many instructions list a class, and how many of them an InstRW overrides."""

    instructions: int | None = None
    overridden: int | None = None


class _Costed(NamedTuple):
    """An insn's costs on one model. Instances with an equal ``key`` share their rows.

    If the term is a mnemonic, ``rank`` is the position of this insn among the mnemonic's forms,
    counting from 1. Otherwise it is 0.
    """

    insn: SchedInsn
    cases: list[tuple[Scheduled, _OwnFigures]]
    users: _ClassUsers
    key: Hashable
    rank: int


def latency(
    scope: Scope,
    term: str,
    assume: Iterable[str] = (),
    explain: bool = False,
    for_a_table: bool = False,
    every: bool = True,
) -> Pages[LatencyRow]:
    """The rows of ``query latency``. They come in pages, since a glob may give millions.

    If ``every`` is false and the answer spans many sources, only the plainest form of a mnemonic is
    listed for each CPU.
    """
    assumed = Assumptions(assume)
    resolved = resolve(scope, term, PRODUCER)
    count = sum(len(matches) for _, matches in _whole(resolved))
    if for_a_table and count > MAX_TABLE_COSTS:
        raise QueryError(
            f"'{term}' has more than {MAX_TABLE_COSTS:,} answers on these CPUs; give --cpu or a"
            " narrower term, or get them all with --format csv"
        )
    notes = dict.fromkeys([*resolved.notes, *caveats(scope, resolved.found)])
    lists, guesses = parse(term).lists, resolved.guesses
    lines = {s: each.line for s, found in resolved.found.items() for each in found.values()}
    overview = not (every or lists or scope.cpus) and len(resolved.found) > MAX_SOURCES_IN_DETAIL
    run_hook = not lists or count <= _MOST_HOOKED
    costs_of = _remembered_costs
    if lists or assumed:
        costs_of = partial(_costs, assumed=assumed, run_hook=run_hook)
    for page in _paged(resolved, _MATCHES_ON_A_PAGE) if lists else [_whole(resolved)]:
        shared: Shared[_Costed] = Shared()
        for cpu_group, matches in page:
            for part in scheduled_alike(scope.db, cpu_group):
                asked = _plainest(scope.db, part, matches) if overview else tuple(matches)
                for cost in costs_of(scope.db, stand_in(scope.db, part), asked):
                    shared.add(cost.key, cost, [part], [cost.insn])
        rows: list[LatencyRow] = []
        for cost, on in plainest_first(
            shared, lambda cost: [SideMember(cost.insn, rank=cost.rank)]
        ):
            line, guessed = lines[cost.insn.model.source], cost.insn.match.identity in guesses
            if not overview and any(figures.chain.adjusted for _, figures in cost.cases):
                notes[_ADJUSTED] = None
            if not run_hook and _is_hooked(cost.insn):
                notes[_NO_CHAINS] = None
            rows += _rows(scope, cost, on, _asm(scope, term, cost.insn), line, guessed, explain)
        yield Answer(LatencyRow, rows, [*notes, *unused_assumptions(assumed)])


def _whole(resolved: Resolved) -> _Page:
    return [
        (cpu_group, found.matches)
        for cpu_groups in resolved.found.values()
        for cpu_group, found in cpu_groups.items()
    ]


def _paged(resolved: Resolved, size: int) -> Iterator[_Page]:
    """The matches in pages. All the CPUs of a match stay on one page, so they can share rows."""
    page: _Page = []
    count = 0
    for cpu_groups in resolved.found.values():
        positions: dict[object, int] = {}
        parts: dict[int, dict[CpuGroup, list[Match]]] = defaultdict(lambda: defaultdict(list))
        for cpu_group, found in cpu_groups.items():
            for match in found.matches:
                parts[positions.setdefault(match.identity, len(positions)) // size][
                    cpu_group
                ].append(match)
        for part in parts.values():
            if count >= size:
                yield page
                page, count = [], 0
            page += part.items()
            count += min(size, len(positions))
    yield page


def _plainest(db: Reader, cpu_group: CpuGroup, matches: Sequence[Match]) -> tuple[Match, ...]:
    """The plainest form of a mnemonic for each CPU.

    That is the first of ``matches`` that the CPU supports. Single instructions are preferred to
    sequences.
    """
    if not (matches[0].form and cpu_group.cpus):
        return tuple(matches)
    singles_first = sorted(matches, key=lambda match: bool(match.form and match.form.is_sequence))
    firsts = set()
    for cpu in cpu_group.cpus:
        alone = cpu_group._replace(cpus=(cpu,))
        had = (match for match in singles_first if not all_lack(db, alone, match.id))
        scheduled = (match for match in had if sched_insns(db, cpu_group, [match]))
        firsts.add(id(next(scheduled, singles_first[0])))
    return tuple(match for match in matches if id(match) in firsts)


def _costs(
    db: Reader,
    cpu_group: CpuGroup,
    matches: tuple[Match, ...],
    assumed: Assumptions | None = None,
    run_hook: bool = True,
) -> list[_Costed]:
    costs = []
    for rank, insn in enumerate(sched_insns(db, cpu_group, matches, assumed), 1):
        with_chain = run_hook or not _is_hooked(insn)
        cases = decisive([(x, _figures(x, assumed, with_chain)) for x in insn.cases(assumed)])
        users = _users(insn)
        lines = ((case.outcome.condition, figures) for case, figures in cases)
        key = insn.match.identity, insn.match.asm, insn.match.only_if, insn.number, users, *lines
        costs.append(_Costed(insn, cases, users, key, rank if insn.match.form else 0))
    return costs


@remembered
def _remembered_costs(db: Reader, cpu_group: CpuGroup, matches: tuple[Match, ...]) -> list[_Costed]:
    return _costs(db, cpu_group, matches)


def _asm(scope: Scope, term: str, insn: SchedInsn) -> str | None:
    """An example of assembly for an insn.

    If the term is both a role and a mnemonic, as ``mul`` is, the example uses that mnemonic.
    """
    if not (insn.match.role_uses and scope.cpus):
        return insn.match.asm
    role_alternatives = {
        (use.instruction_id, use.alternative)
        for use in insn.match.role_uses
        if insn.instruction is None or insn.instruction.id == use.instruction_id
    }
    forms = mnemonic_matches(scope.db, insn.model.source, parse(term).name.lower())
    fitting = (
        form for form in forms for n in form.alternatives or () if (form.id, n) in role_alternatives
    )
    return next((form.asm for form in fitting), None)


def _chain_def(insn: SchedInsn, line: Decoded | None) -> str | None:
    """The name of the def that feeds a copy of the insn, if the insn has several explicit defs."""
    if insn.match.kind != INSTRUCTION or sum(not d.implicit for d in insn.operands.defs) < 2:
        return None
    written = {each.operand: each.name for each in line.defs} if line else {}
    through = next(iter(feeding(insn, insn)), None)
    return written.get(through.defined, through.defined.name) if through else None


def _rows(
    scope: Scope,
    costed: _Costed,
    on: RowCpus,
    asm: str | None,
    line: Decoded | None,
    guessed: bool,
    explain: bool,
) -> list[LatencyRow]:
    chain_def = _chain_def(costed.insn, line)
    return [
        LatencyRow(
            source=case.insn.model.source.name,
            cpus=on.cpus,
            models=on.models,
            producer=case.insn.name,
            alternative=case.insn.number,
            class_=class_name,
            latency=cost.latency,
            chain=chained.latency,
            chain_if=dict(chained.guarded),
            uops=cost.uops,
            throughput=cost.throughput,
            units=None if cost.units is None else list(cost.units),
            when=case.outcome.condition and c_text(case.outcome.condition),
            via=cost.via,
            where=cost.where,
            instructions=costed.users.instructions,
            overridden=costed.users.overridden,
            steps=cost_steps(case) if explain else None,
            available=on.available,
            needs=on.needs,
            asm=asm,
            vtype=case.insn.match.vtype,
            result_latency=cost.latency,
            stage_latency=cost.stage_latency,
            chain_by_use=dict(chained.by_use),
            chain_fallbacks=list(chained.fallbacks),
            implicit_defs=_implicit(case.insn, case.insn.operands.defs),
            implicit_uses=_implicit(case.insn, case.insn.operands.uses),
            predicate=case.outcome.condition and by_predicate_names(case.outcome.condition),
            chosen_where=chosen_where,
            chain_def=chain_def,
            only_if=case.insn.match.only_if and c_text(case.insn.match.only_if),
            guessed=guessed,
            selectable_cpus=scope.selectable(case.insn.model.source, on.cpus),
        )
        for case, (class_name, cost, chained, chosen_where) in costed.cases
    ]


def cost_steps(case: Scheduled) -> list[Step]:
    return [*role_steps(case.insn), *case.insn.model.cost(case, explain=True).steps]


def _figures(case: Scheduled, assumed: Assumptions | None, with_chain: bool) -> _OwnFigures:
    name, schedule = case.class_name, case.outcome.schedule
    if schedule and schedule.writes and not case.outcome.timing:
        # Of several writes, the slowest gives the latency.
        name = max(schedule.writes.values(), key=lambda write: write.latency).name
    model = case.insn.model
    chosen = model.chosen_where(case.outcome) if case.insn.instruction else None
    chained = chain(case, assumed) if with_chain else Chain()
    return _OwnFigures(name, model.cost(case), chained, chosen)


def _is_hooked(insn: SchedInsn) -> bool:
    """Whether a port's cost hook can change the insn's latency into a copy of itself."""
    return insn.is_instruction and insn.model.cost_hook is not None


def _implicit(insn: SchedInsn, operands: Iterable[RegOperand]) -> list[str]:
    """The names of an instruction's implicit operands. Empty for a class, which has no operands."""
    is_instruction = insn.match.kind == INSTRUCTION
    return [each.name for each in operands if is_instruction and each.implicit and each.name]


def _users(insn: SchedInsn) -> _ClassUsers:
    if insn.match.kind not in ("write", "itinerary") or insn.model.model_id is None:
        return _ClassUsers()
    counts = class_on_model(insn.model.db, insn.match.id, insn.model.model_id)
    return _ClassUsers(counts.instructions, counts.overridden)
