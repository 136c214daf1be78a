"""What GCC's generators compute."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from tests.conformance.questions import (
    Comparison,
    Question,
    Row,
    Table,
    column,
    expect,
    side_by_side,
)


def check_reservations(table: Table) -> Iterator[Question]:
    def by_position(rows: list[Row]) -> dict[int, tuple[str, int]]:
        return {n: (row["name"], row["latency"]) for n, row in enumerate(rows)}

    wanted = by_position(table["reservations"])
    yield Question(["query", "reservations"], lambda rows: side_by_side(wanted, by_position(rows)))


def check_bypasses(table: Table) -> Iterator[Question]:
    wanted = {
        (pair["producer"], pair["consumer"]): [(r["latency"], r["guard"]) for r in pair["rules"]]
        for pair in table["bypasses"]
    }

    def compare(rows: list[Row]) -> Iterator[Comparison]:
        got = defaultdict(list)
        for row in rows:
            got[row["producer"], row["consumer"]].append((row["latency"], row["guard"]))
        return side_by_side(wanted, got)

    if table["reservations"]:
        yield Question(["query", "bypass", "class:*", "class:*"], compare)


def check_latencies(table: Table) -> Iterator[Question]:
    default = {r["name"]: r["latency"] for r in table["reservations"]}
    rules = {(first, second): [] for first, second, _ in table["issue_delay"]}
    rules |= {(pair["producer"], pair["consumer"]): pair["rules"] for pair in table["bypasses"]}
    for (producer, consumer), pair in rules.items():
        outcomes = [(rule["latency"], rule["guard"]) for rule in pair]
        if all(guard for _, guard in outcomes):
            outcomes.append((default[producer], None))
        yield expect(
            ["query", "latency", producer, consumer],
            outcomes,
            lambda rows: [(row["latency"], row["when"]) for row in rows],
        )


def check_hazards(table: Table) -> Iterator[Question]:
    for first, second, delay in table["issue_delay"]:
        yield expect(["query", "hazard", first, second], [delay], column("delay"))


def check_sequences(table: Table) -> Iterator[Question]:
    for sequence in table["sequences"]:
        yield expect(["simulate", *sequence["reservations"]], sequence["cycles"], column("issue"))


def check_patterns(table: Table) -> Iterator[Question]:
    def compare_names(names: list[str], rows: list[Row]) -> Iterator[Comparison]:
        return side_by_side(Counter(names), Counter(row["name"] for row in rows))

    for kind, count in table["patterns"]["counts"].items():
        command = ["query", "patterns", "--kind", kind]
        names = table["patterns"].get(f"{kind}_names")
        yield (
            Question(command, partial(compare_names, names))
            if names
            else expect(command, count, len)
        )


def check_operands(table: Table) -> Iterator[Question]:
    def normal(number: int, mode: str | None, operand: Row) -> tuple[Any, ...]:
        predicate = operand["predicate"] if operand["predicate"] != "scratch_operand" else None
        constraint = "".join((operand["constraint"] or "").split())
        return number, mode or "VOID", predicate or "", constraint

    for insn in table["patterns"]["samples"]:
        yield expect(
            ["query", "operands", f"insn:{insn['name']}"],
            sorted({normal(op["number"], op["mode"], op) for op in insn["operands"]}),
            lambda rows: sorted({normal(row["index"], row["type"], row) for row in rows}),
        )


def check_types(table: Table) -> Iterator[Question]:
    def compare(values: list[str], rows: list[Row]) -> Iterator[Comparison]:
        got = {row["alternative"]: row["attrs"].get("type") for row in rows}
        if len(values) == 1:
            values = values * max(1, len(got))
        for alternative, value in enumerate(values):
            if value != "*":
                yield f"alternative {alternative}", [value], got.get(alternative)

    for insn in table["patterns"]["samples"]:
        if insn["type"]:
            values = [value.strip() for value in insn["type"].split(",")]
            yield Question(
                ["query", "instructions", f"insn:{insn['name']}"], partial(compare, values)
            )


CHECKS = {
    "reservations": check_reservations,
    "bypasses": check_bypasses,
    "latencies": check_latencies,
    "hazards": check_hazards,
    "sequences": check_sequences,
    "patterns": check_patterns,
    "operands": check_operands,
    "types": check_types,
}
