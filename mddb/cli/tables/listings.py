"""The text tables of the listing commands. Each shows only some fields of its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from mddb.cli.tables.table import (
    SCREEN,
    UNKNOWN,
    Line,
    clipped,
    first_screen,
    marks,
    number,
    paragraph,
    table,
    usage_text,
)
from mddb.names import counted, cpus_text, loose, some
from mddb.relations import group_by
from mddb.terms.term import parse

if TYPE_CHECKING:
    from mddb.questions.listings.classes import ItineraryRow, ReservationRow
    from mddb.questions.listings.instructions import (
        InstructionRow,
        OperandRow,
        OperandTypeRow,
        PatternRow,
    )
    from mddb.questions.listings.sources import CpuRow, SourceRow, TuningRow, UnitRow

_LONGEST_TEMPLATE = 60
_LONGEST_RESULT = 400
_LONGEST_USAGE = 48

Row = TypeVar("Row")


def one_screen(rows: Sequence[Row], draw: Callable[[Sequence[Row]], str]) -> str:
    """A table of the first rows of each source, with as many as fit on one screen."""
    by_source = [list(own) for _, own in groupby(rows, attrgetter("source"))]
    shown, text = first_screen(by_source, draw)
    left_out = len(rows) - len(shown)
    return f"{text}\n--all shows {counted(left_out, 'more row')}." if left_out else text


def sources(rows: Sequence[SourceRow]) -> str:
    lines: Iterable[Line] = (
        {
            "source": row.source,
            "kind": row.kind,
            "state": marks(partial=row.partial, stale=row.stale),
            "cpus": row.cpus,
            "classes": row.classes,
            "bypasses": row.forwardings,
            "insns": row.instructions,
            "patterns": row.patterns,
        }
        for row in rows
    )
    return table(lines, caption=())


def cpus(rows: Sequence[CpuRow]) -> str:
    """The table of CPUs. Features are listed only if the table has a single CPU."""
    listed = table(
        {
            "source": row.source,
            "cpu": row.cpu,
            "aliases": some(row.aliases, 6) or None,
            "model": row.model,
            "scheduling": row.scheduling,
            "issue_width": row.issue_width,
            "where": row.where,
        }
        for row in rows
    )
    if len({loose(row.cpu) for row in rows}) > 1:
        return listed
    features = (f"Features in {r.source}: {' '.join(r.features)}" for r in rows if r.features)
    return "\n\n".join([listed, *map(paragraph, features)])


def units(rows: Sequence[UnitRow]) -> str:
    return table(
        {
            "source": row.source,
            "cpus": cpus_text(row.cpus, row.models),
            "name": row.name,
            "automaton": row.automaton,
            "count": row.count,
            "members": " ".join(row.members) or (row.super and f"part of {row.super}"),
            "where": row.where,
        }
        for row in rows
    )


def tuning(rows: Sequence[TuningRow]) -> str:
    """The table of tuning fields.

    If the list is longer than a screen, the numeric fields of nested structs go in a second table.
    They have long names and the other fields have long values, so one table would be too wide.
    """
    if len(rows) <= SCREEN:
        return _tuning_table(rows)
    parts = group_by(rows, lambda row: "." in row.name and not isinstance(row.value, str))
    return "\n\n".join(_tuning_table(parts[nested]) for nested in sorted(parts))


def _tuning_table(rows: Sequence[TuningRow]) -> str:
    """A table of tuning fields. A value such as ``A | B`` gets a line for each flag."""
    lines = (
        {
            "source": row.source,
            "cpus": cpus_text(row.cpus, ()),
            "name": row.name,
            "value": value,
            "written": row.written if _is_computed(row) else None,
            "where": row.where,
        }
        for row in rows
        for value in ("?" if row.value is None else str(row.value)).split(" | ")
    )
    return table(lines, drop=("written",))


def _is_computed(row: TuningRow) -> bool:
    """Whether a tuning value was computed from an expression, which is then shown beside it."""
    if isinstance(row.value, str):
        return "(" in (row.written or "") and row.value.startswith("{")
    return row.written not in (str(row.value), "true", "false")


def reservations(rows: Sequence[ReservationRow]) -> str:
    # GCC's conditions and regexps are long, so they are shown in full only in a short list.
    short = len(rows) <= 5
    lines: Iterable[Line] = (
        {
            "source": row.source,
            "cpus": cpus_text(row.cpus, row.models),
            "name": row.name,
            "latency": number(row.latency),
            "units": _usage(row, short),
            "condition": row.condition if short or row.uops is not None else None,
            "overridden": f"{row.overridden} of {row.instructions}" if row.overridden else None,
            "where": row.where,
        }
        for row in rows
    )
    return table(lines, clip=[] if short else ["units"])


def _usage(row: ReservationRow, whole: bool) -> str:
    regexp = (row.regexp or UNKNOWN).replace(",", ", ")
    return regexp if whole else usage_text(regexp, row.units or (), _LONGEST_USAGE)


def itineraries(rows: Sequence[ItineraryRow]) -> str:
    return table(
        {
            "source": row.source,
            "cpus": cpus_text(row.cpus, row.models) if row.cpus else None,
            "name": row.name or UNKNOWN,
            "stages": ("among others: " if row.more_stages else "") + _listed(row.stages, "; "),
            "operands": _listed(row.operand_cycles, " "),
            "bypasses": _bypasses(row.bypasses or ()),
            "where": row.where,
        }
        for row in rows
    )


def _bypasses(names: Sequence[str | None]) -> str | None:
    return " ".join(name or "-" for name in names) if any(names) else None


def _listed(items: Iterable[object] | None, between: str) -> str:
    return UNKNOWN if items is None else between.join(map(str, items))


def instructions(
    all_rows: Sequence[InstructionRow], term: str | None, every: bool, brief: bool = False
) -> str:
    named = parse(term).name if term else None
    rows = [row for row in all_rows if every or row.available is not False or row.name == named]
    text = one_screen(rows, _instructions) if brief else _instructions(rows)
    if hidden := len(all_rows) - len(rows):
        text += f"\nThe CPU lacks {counted(hidden, 'other')}; --all shows them."
    return text


def _instructions(rows: Sequence[InstructionRow]) -> str:
    common = set(rows[0].flags or ()) if len(rows) > 1 else set()
    common.intersection_update(*(row.flags or () for row in rows))
    lines: Iterable[Line] = (
        {
            "source": row.source,
            "all have": " ".join(sorted(common)),
            "name": row.name,
            "alt": row.alternative,
            "opcode": row.opcode,
            "available": "no" if row.available is False else None,
            "asm": _template(row),
            "type": " ".join(map(str, (row.attrs or {}).get("type") or ())),
            "flags": " ".join(flag for flag in row.flags or () if flag not in common),
            "where": row.where,
        }
        for row in rows
    )
    several = len({row.source for row in rows}) > 1
    return table(
        lines,
        caption=("source", "all have"),
        sections=["source"] if several else [],
        drop=["opcode", "flags"] if several else ["opcode"],
        clip=["flags", "type", "asm"],
    )


def _template(row: InstructionRow) -> str:
    """The output template or, if C code prints the insn, the mnemonics that the code can print."""
    text = (row.asm or "").replace("\\t", " ")
    return clipped(text, _LONGEST_TEMPLATE) or " or ".join(row.mnemonics)


def operands(rows: Sequence[OperandRow]) -> str:
    many = len({row.instruction for row in rows}) > 1
    lines: Iterable[Line] = (
        {
            "source": row.source,
            "instruction": row.instruction,
            "index": row.index,
            "name": row.name,
            "role": row.role,
            "type": _type(row),
            "predicate": row.predicate,
            "constraint": row.constraint and row.constraint.replace(",", ", "),
            "flags": _flags(row),
            "where": row.where,
        }
        for row in rows
    )
    return table(
        lines,
        caption=("source", "instruction", "where"),
        clip=["constraint"] if many else [],
        drop_last=["flags", "name", "type"] if many else [],
    )


def _flags(row: OperandRow) -> str:
    return " ".join(row.flags if row.tied_to is None else [*row.flags, f"tied to {row.tied_to}"])


def _type(row: OperandRow) -> str | None:
    unnamed = row.type is None or row.type.startswith("anonymous_")
    return row.reg_class or row.type if unnamed else row.type


def operand_types(rows: Sequence[OperandTypeRow]) -> str:
    return table(
        {
            "source": row.source,
            "name": row.name,
            "kind": row.kind,
            "type": " ".join(row.types),
            "where": row.where,
        }
        for row in rows
    )


def patterns(rows: Sequence[PatternRow]) -> str:
    """The patterns as paragraphs with headings, since a pattern is too long for a column."""
    blocks = []
    for row in rows:
        name = f" {row.name or ''}".rstrip() + (" (name inferred)" if row.name_inferred else "")
        lines = [paragraph(f"{row.kind}{name}  {row.where}"), paragraph(row.pattern, "    ")]
        if row.result:
            lines.append(paragraph(f"=> {clipped(row.result, _LONGEST_RESULT)}", "    "))
        blocks.append("\n".join(lines))
    return "\n".join(blocks) or "no rows"
