"""What writes and reads come to on a model, so that two spellings of one thing compare equal."""

from typing import Any, NamedTuple

from mddb.audit.analysis.llvm_listings import Ids
from mddb.catalog.reader import Reader, remembered

Values = tuple[Any, ...]


class _Step(NamedTuple):
    rank: int
    condition: int | None
    values: Values


class Numbers(NamedTuple):
    """``latency`` is that of the slowest write in its last case, which is the default."""

    latency: int | None
    writes: tuple[tuple[_Step, ...], ...]
    reads: tuple[tuple[_Step, ...], ...]

    @property
    def plain(self) -> Values | None:
        """The values of the one timing or advance that it comes to, if there is just one."""
        steps = [step for part in (*self.writes, *self.reads) for step in part]
        return steps[0].values if len(steps) == 1 else None


@remembered
def timing_numbers(db: Reader, timing_id: int) -> Values:
    """The first is the latency."""
    return tuple(db.rows("audit/timing_numbers", id=timing_id)[0])


@remembered
def advance_numbers(db: Reader, forwarding_id: int) -> Values:
    """The first is the number of cycles."""
    return tuple(db.rows("audit/advance_numbers", id=forwarding_id)[0])


@remembered
def list_numbers(db: Reader, listed: Ids, model_id: int) -> Numbers:
    parts = [_class_numbers(db, key, model_id) for key in listed]
    reads = [read for part in parts for read in part.reads]
    while reads and not reads[-1]:
        reads.pop()
    return Numbers(
        max((part.latency for part in parts if part.latency is not None), default=None),
        tuple(write for part in parts for write in part.writes),
        tuple(reads),
    )


@remembered
def _class_numbers(db: Reader, class_id: int, model_id: int) -> Numbers:
    rows = db.rows("audit/class_numbers", id=class_id, model=model_id)
    steps = [_Step(rank, test, timing_numbers(db, key)) for rank, test, key, _ in rows if key]
    if steps:
        latency = sum(numbers[0] or 0 for rank, _, numbers in steps if rank == steps[-1][0])
        return Numbers(latency, (tuple(steps),), ())
    advances = [_Step(rank, test, advance_numbers(db, key)) for rank, test, _, key in rows if key]
    return Numbers(None, (), (tuple(each for each in advances if each.values[0]),))
