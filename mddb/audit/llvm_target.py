"""The facts that audit rules need from an LLVM target: instructions, InstRWs and their figures."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from mddb.audit.source import AuditedSource
from mddb.catalog.entities import load_matching
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source, target_record
from mddb.description.instructions import Instruction, Operand
from mddb.description.scheduling import Override, SchedClass
from mddb.relations import group_by
from mddb.timing.llvm.declared import Ids, SchedModels


class ClassFigures(NamedTuple):
    """The numbers in a WriteRes, an itinerary entry or a ReadAdvance, without its name.

    ``cycles`` is the latency or the advance. ``rest`` holds the other numbers, for equality tests.
    """

    cycles: int
    rest: Hashable


# The cases of one write or read, after its variants are expanded: (rank, condition id, figures).
_Cases = tuple[tuple[int, int | None, ClassFigures], ...]


class ListNumbers(NamedTuple):
    """The figures of a list of writes and reads on one model.

    ``latency`` is the highest latency among the writes, taking each variant's default case.
    """

    latency: int | None
    writes: tuple[_Cases, ...]
    reads: tuple[_Cases, ...]


class AuditedTarget(AuditedSource):
    """An LLVM target under audit. An `Override` is an InstRW or an ItinRW."""

    @cached_property
    def instructions(self) -> dict[int, Instruction]:
        """The target's own instructions by id, in order of name, without the generic opcodes."""
        ordered = sorted(self.all(Instruction), key=lambda each: each.name)
        return {each.id: each for each in ordered if not each.generic}

    @cached_property
    def operands(self) -> dict[int, list[Operand]]:
        """Each instruction's operands, by instruction id. Equal operand lists are loaded once."""
        found: dict[int, list[Operand]] = {}
        for rows in group_by(self.rows("audit/operand_keys"), lambda row: row[1:]).values():
            shared = sorted(load_matching(self.db, Operand, instruction_id=rows[0][0]))
            found.update((key, shared) for key, *_ in rows)
        return found

    @cached_property
    def classes(self) -> dict[int, SchedClass]:
        return {each.id: each for each in self.all(SchedClass)}

    @cached_property
    def overrides(self) -> dict[int, Override]:
        return {each.id: each for each in self.all(Override)}

    @cached_property
    def declared(self) -> SchedModels:
        return SchedModels(self.db, self.id)

    @cached_property
    def winners(self) -> dict[int, dict[int, Override]]:
        """``winners[model id][instruction id]`` is the InstRW that applies: the first to match."""
        found: dict[int, dict[int, Override]] = {}
        for each in reversed(self.all(Override)):
            found.setdefault(model_of(each), {}).update(dict.fromkeys(each.instruction_ids, each))
        return found

    def is_before(self, release: int) -> bool:
        """Whether the source is known to come from an LLVM older than ``release``."""
        return (target_record(self.db, self.id).release or release) < release

    def labelled(self, listed: Ids, model_id: int) -> str:
        """A list's text with its latency on a model: ``[WriteLD, ReadAdr] (latency 4)``."""
        text, latency = self.spelled(listed), self.numbers(listed, model_id).latency
        return text if latency is None else f"{text} (latency {latency})"

    def spelled(self, listed: Iterable[int]) -> str:
        """The TableGen text for a list of class ids: ``[WriteLD, ReadAdr]``."""
        return f"[{', '.join(self.classes[key].name for key in listed)}]"

    @remembered
    def numbers(self, listed: Ids, model_id: int) -> ListNumbers:
        """A list's figures on a model. Lists that differ only in names give equal results."""
        parts = [self._class_numbers(key, model_id) for key in listed]
        reads = [read for part in parts for read in part.reads]
        while reads and not reads[-1]:
            reads.pop()
        latency = max((part.latency for part in parts if part.latency is not None), default=None)
        return ListNumbers(latency, tuple(w for part in parts for w in part.writes), tuple(reads))

    def read_advance(self, read_id: int, model_id: int) -> int:
        """The largest advance that a read has on a model, over all cases of its variants."""
        reads = self._class_numbers(read_id, model_id).reads
        return max((figures.cycles for cases in reads for *_, figures in cases), default=0)

    @remembered
    def figures(self, is_advance: bool, key: int) -> ClassFigures:
        """The figures for ``key``: a `Forwarding` id if ``is_advance``, else a `Timing` id."""
        query = "audit/advance_numbers" if is_advance else "audit/timing_numbers"
        [(cycles, *rest)] = self.db.rows(query, id=key)
        return ClassFigures(cycles or 0, tuple(rest))

    @remembered
    def _class_numbers(self, class_id: int, model_id: int) -> ListNumbers:
        writes, reads = [], []
        latencies: dict[int, int] = {}
        rows = self.db.rows("audit/class_numbers", id=class_id, model=model_id)
        for rank, condition, timing_id, forwarding_id in rows:
            if timing_id:
                timing = self.figures(False, timing_id)
                writes.append((rank, condition, timing))
                latencies[rank] = latencies.get(rank, 0) + timing.cycles
            elif forwarding_id and (advance := self.figures(True, forwarding_id)).cycles:
                reads.append((rank, condition, advance))
        if writes:
            return ListNumbers(latencies[max(latencies)], (tuple(writes),), ())
        return ListNumbers(None, (), (tuple(reads),))


@remembered
def audited_target(db: Reader, source: Source) -> AuditedTarget:
    return AuditedTarget(db, source)


def signature_of(instruction: Instruction) -> int:
    """An id shared by all the instructions that have the same outcomes on every model."""
    return instruction.alternatives[0].signature_id or 0


def mnemonic_of(instruction: Instruction) -> str:
    """The instruction's usual mnemonic, or "" if it prints none."""
    return next(iter(instruction.alternatives[0].mnemonics), "")


def model_of(override: Override) -> int:
    """The id of an InstRW's model. An InstRW lacks a model only in excerpts, which callers skip."""
    assert override.model_id is not None
    return override.model_id
