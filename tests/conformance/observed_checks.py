"""What real GCC compilers chose."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tests.conformance.questions import (
    Comparison,
    Question,
    Row,
    Table,
    grouped,
)


def check_latencies(table: Table) -> Iterator[Question]:
    """What gcc used must be among the outcomes that mddb lists."""

    def compare(seen: list[Row], rows: list[Row]) -> Iterator[Comparison]:
        by_alternative = grouped(rows, "alternative")
        for row in seen:
            used = row["reservation"], row["latency"]
            listed = {
                (outcome["class"], outcome["latency"])
                for outcome in by_alternative[row["alternative"]]
            }
            yield f"alternative {row['alternative']}", used, used if used in listed else listed

    for tune, rows in grouped(table["observed"], "tune").items():
        for insn, seen in grouped(rows, "insn").items():
            yield Question(
                ["query", "latency", f"insn:{insn}", "--cpu", tune], partial(compare, seen)
            )


def check_sharpness(table: Table) -> Iterator[Question]:
    """Listing every latency would pass the check above, so the lists must also be short."""

    def compare(seen: list[Row], rows: list[Row]) -> Iterator[Comparison]:
        latencies = defaultdict(set)
        for row in rows:
            latencies[row["producer"], row["alternative"]].add(row["latency"])
        keys = {(row["insn"], row["alternative"]) for row in seen}
        needed = len({(row["insn"], row["alternative"], row["latency"]) for row in seen})
        listed = sum(len(latencies[key]) for key in keys)
        allowed = int(needed * 1.6)
        wanted = f"between {needed} and {allowed} latencies"
        yield "", wanted, wanted if needed <= listed <= allowed else listed

    for tune, seen in grouped(table["observed"], "tune").items():
        yield Question(["query", "latency", "insn:*", "--cpu", tune], partial(compare, seen))


CHECKS = {"latencies": check_latencies, "sharpness": check_sharpness}
