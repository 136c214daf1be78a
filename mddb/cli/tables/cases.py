"""The table layout shared by ``query latency``, ``query bypass`` and ``query hazard``.

An instruction or pair can have several *cases*: answers that each hold under a condition. Each case
is a row. A *form* is an example of assembly for an instruction, such as ``add x0, x1, x2``.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Generic, NamedTuple, Protocol, TypeVar

from mddb.answer import Step
from mddb.cli.tables.table import (
    GAP,
    SCREEN,
    Cell,
    Line,
    cell_text,
    clipped,
    file_line,
    first_screen,
    paragraph,
    table,
    width,
)
from mddb.cli.terminal import harmless
from mddb.description.place import Place
from mddb.names import counted, cpus_text, some, with_others
from mddb.relations import group_by

# With more models than this, CPUs are named in a column instead of in section titles.
_FEW_MODELS = 4
_FEW_CONDITIONS = 3
_NARROWEST_LABEL = 30
_CONDITION_WIDTH = 44
_CLIPPED_WIDTH = 20
_FALLBACK = "fallback: the compiler's default, for want of a figure."


class CaseRow(Protocol):
    """The fields common to rows of ``query latency``, ``query bypass`` and ``query hazard``."""

    @property
    def source(self) -> str: ...
    @property
    def cpus(self) -> list[str]: ...
    @property
    def selectable_cpus(self) -> list[str]: ...
    @property
    def models(self) -> list[str]: ...
    @property
    def when(self) -> str | None: ...
    @property
    def via(self) -> str | None: ...
    @property
    def available(self) -> bool | None: ...
    @property
    def needs(self) -> list[str] | None: ...
    @property
    def guessed(self) -> bool: ...
    @property
    def only_if(self) -> str | None: ...
    @property
    def steps(self) -> list[Step] | None: ...


Row = TypeVar("Row", bound=CaseRow)


class CaseBlock(NamedTuple, Generic[Row]):
    """The cases of one instruction or pair. The first case whose condition holds applies.

    ``rows``: a row for each case.
    ``label``: the text of the first column, in parts. It may be wrapped only between parts.
    ``name``: the exact names of the instructions or classes.
    ``conditions``: each row's condition, or None for the last row.
    ``figures``: each row's main result, such as its latency.
    ``details``: each row's other results, such as its units.
    ``forms``: the number of forms, or pairs of forms, that the block covers; 0 for classes.
    ``sequence``: whether an insn here prints several instructions.
    ``special``: the names of the insns that do more than their assembly shows.
    ``others``: the number of other forms or classes merged into this block, shown as "+N".
    """

    rows: list[Row]
    label: tuple[str, ...]
    name: str
    conditions: list[str | None]
    figures: tuple[Hashable, ...]
    details: tuple[Hashable, ...]
    forms: int = 0
    sequence: bool = False
    special: tuple[str, ...] = ()
    others: int = 0

    @property
    def cpus(self) -> tuple[str, ...]:
        return self.rows[0].source, *self.rows[0].cpus

    @property
    def is_fallback(self) -> bool:
        return all(row.via == "fallback" for row in self.rows)


class CaseLayout(NamedTuple, Generic[Row]):
    """The columns and footnotes of one command's table.

    ``heading``: the heading of the first column.
    ``noun``: the word for a block in messages, "form" or "pair".
    ``cells``: gives a row's other cells. The first of them is the main result.
    ``caveats``: gives the footnotes for the rows that are shown.
    ``drop``: the columns to omit if the table is too wide.
    ``clip``: the columns to truncate if the table is too wide.
    ``asides``: gives a row's extra results by label. Each is printed on a line below the row.
    """

    heading: str
    noun: str
    cells: Callable[[Row], Line]
    caveats: Callable[[Sequence[Row]], list[str]] = lambda _: []
    drop: Sequence[str] = ()
    clip: Sequence[str] = ()
    asides: Callable[[Row], Mapping[str, Cell]] = lambda _: {}


def subjects(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows, split into a list for each instruction or pair.

    Each list ends with its unconditional row.
    """
    cases: list[Row] = []
    for row in rows:
        cases.append(row)
        if row.when is None:
            yield cases
            cases = []


def pair_count(first: Mapping[str, list[str]], second: Mapping[str, list[str]]) -> int:
    """The number of pairs of forms that a row covers; 0 if both sides are classes."""
    counts = [len({form for forms in side.values() for form in forms}) for side in (first, second)]
    return counts[0] * counts[1] or max(counts)


def every_case(blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row]) -> str:
    """The table with ``--all``: a line for each row, labelled with exact names."""
    lines = [
        {"source": row.source, "cpus": cpus_text(row.cpus, row.models), **line}
        | {"when": None if is_aside else row.when}
        for block in blocks
        for row in block.rows
        for is_aside, line in enumerate(
            _row_lines(row, " ".join([block.name, *_marks(row)]), layout)
        )
    ]
    answer = list(lines[0])[3:4]
    text = table(
        lines, sections=("source", "cpus"), strong=answer, drop=layout.drop, clip=layout.clip
    )
    return "\n".join([text, *_remarks(blocks, layout, []), *_explained(blocks, layout)])


def brief_cases(blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row], lists: bool) -> str:
    """The table without ``--all``, with equal answers merged.

    ``lists`` means that some term is a glob or an attribute test. If it is false, the table is cut
    to one screen.
    """
    many_models = (
        len({(block.rows[0].source, *block.rows[0].models) for block in blocks}) > _FEW_MODELS
    )
    kept, left_out = of_interest(blocks, layout.noun, many_models and not lists)
    kept = [_without_irrelevant_conditions(block, layout) for block in kept]
    if not lists:
        kept = _fallbacks_last(kept)

    def draw(shown: list[CaseBlock[Row]]) -> str:
        return _blocks_table(shown, layout, many_models, by_tune=many_models and not lists)

    shown = _merged(kept, with_details=not many_models)
    if not lists and (len(shown) >= SCREEN or draw(shown).count("\n") >= SCREEN):
        shown = _merged_to_fit(shown, kept)
    by_cpus = group_by(shown, lambda block: block.cpus)
    # To fit the screen, omit each CPU group's last blocks. That suits a mnemonic, whose forms are
    # sorted simplest first. A role's classes have no such order. So with many models they are cut
    # only if the blocks overflow the screen and the number of CPU groups is at most half a screen.
    of_roles = many_models and not any(block.forms for block in blocks)
    if lists or (of_roles and (len(shown) <= SCREEN or len(by_cpus) > SCREEN // 2)):
        text = draw(shown)
    else:
        total = len(shown)
        shown, text = first_screen(by_cpus.values(), draw)
        if len(shown) < total:
            left_out.append(counted(total - len(shown), "more answer"))
    legend = ["+N: others with as many cycles."] if any(block.others for block in shown) else []
    if any(
        new is not old and "#" in new.label[-1]
        for new, old in zip(_with_distinct_labels(shown), shown, strict=True)
    ):
        legend.append("[NAME#N]: alternative N of the pattern NAME.")
    remarks = _remarks(shown, layout, legend)
    if left_out:
        remarks.append(paragraph(f"--all shows {'; '.join(left_out)}."))
    return "\n".join([text, *remarks, *_explained(shown, layout)])


def of_interest(
    blocks: Sequence[CaseBlock[Row]], noun: str, many_models: bool
) -> tuple[list[CaseBlock[Row]], list[str]]:
    """The blocks to show without ``--all``, and a phrase for each kind of block that is omitted.

    An instruction that a CPU lacks, or a multi-instruction sequence, is kept only if the CPU has
    no better match. With ``many_models``, an instruction that a CPU lacks is also omitted if any
    CPU of the source has a match. Models that no ``-mtune`` selects are then omitted too.
    """

    def rank(block: CaseBlock[Row]) -> tuple[bool, bool]:
        return block.rows[0].available is False, block.sequence

    best: dict[tuple[str, str], tuple[bool, bool]] = {}
    for block in blocks:
        for cpu in block.rows[0].cpus:
            key = block.rows[0].source, cpu
            best[key] = min(rank(block), best.get(key, rank(block)))
    sources_with_match = {
        block.rows[0].source for block in blocks if block.rows[0].available is not False
    }
    hide_models = many_models and any(block.rows[0].selectable_cpus for block in blocks)
    kept, lacking, sequences, unselected = [], [], [], []
    for block in blocks:
        row = block.rows[0]
        is_best = not row.cpus or any(best[row.source, cpu] == rank(block) for cpu in row.cpus)
        if row.available is False and (
            (many_models and row.source in sources_with_match) or not is_best
        ):
            lacking.append(block)
        elif not is_best:
            sequences.append(block)
        elif hide_models and row.models and not row.selectable_cpus:
            unselected.append(block)
        else:
            kept.append(block)
    # Do not report that a CPU lacks a form if another encoding of that form is shown.
    labels = {(block.cpus, block.label) for block in kept}
    lacking = [block for block in lacking if (block.cpus, block.label) not in labels]
    phrases = [_lacking_phrase(lacking, noun)] if lacking else []
    if sequences:
        phrases.append("sequences of instructions")
    if models := {
        (each.rows[0].source, name) for each in unselected for name in each.rows[0].models
    }:
        phrases.append(f"{counted(len(models), 'model')} that no -mtune selects")
    return kept, phrases


def explanations(titled: Iterable[tuple[str, Sequence[Step] | None]]) -> list[str]:
    """The lines of ``--explain``: each title, then its steps with their source lines."""
    lines = []
    for title, steps in titled:
        if steps is not None:
            lines += ["", paragraph(title)]
            lines += (line for step in steps for line in _step_lines(step))
    return lines


def _lacking_phrase(blocks: Sequence[CaseBlock[Row]], noun: str) -> str:
    cpus = list(dict.fromkeys(cpu for block in blocks for cpu in block.rows[0].cpus))
    who = f"{cpus[0]} lacks" if len(cpus) == 1 else f"{counted(len(cpus), 'CPU')} lack"
    needed = Counter(name for block in blocks for name in block.rows[0].needs or ())
    commonest = (
        f" ({needed.most_common(1)[0][0]}{', ...' if len(needed) > 1 else ''})" if needed else ""
    )
    return f"{noun}s that {who}{commonest}"


def _without_irrelevant_conditions(
    block: CaseBlock[Row], layout: CaseLayout[Row]
) -> CaseBlock[Row]:
    """The block as a single case, if its cases differ in nothing that the table shows."""
    *others, last = block.rows
    if len(set(block.figures)) > 1 or any(
        layout.cells(row) != layout.cells(last) for row in others
    ):
        return block
    return block._replace(
        rows=[last], conditions=[None], figures=block.figures[-1:], details=block.details[-1:]
    )


def _fallbacks_last(blocks: list[CaseBlock[Row]]) -> list[CaseBlock[Row]]:
    """The blocks, with fallbacks last in each group of CPUs.

    Groups that have only fallbacks come after all other groups.
    """
    described = {block.cpus for block in blocks if not block.is_fallback}
    order = {cpus: index for index, cpus in enumerate(dict.fromkeys(b.cpus for b in blocks))}
    return sorted(blocks, key=lambda b: (b.cpus not in described, order[b.cpus], b.is_fallback))


def _merged(blocks: Sequence[CaseBlock[Row]], with_details: bool) -> list[CaseBlock[Row]]:
    """Merge the blocks that have the same CPUs and the same answer.

    Blocks must have equal ``figures`` to merge. If ``with_details``, their ``details`` and
    ``conditions`` must be equal too. The result is grouped by CPUs.
    """
    by_cpus: dict[object, dict[object, list[CaseBlock[Row]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for block in blocks:
        row = block.rows[0]
        details = (
            (block.details, *block.conditions) if with_details and not block.is_fallback else ()
        )
        by_cpus[block.cpus][block.figures, details, row.guessed, row.available is False].append(
            block
        )
    return [
        min(alike, key=lambda b: bool(b.rows[0].only_if))._replace(
            others=sum({b.label: b.forms or 1 for b in alike}.values()) - 1
        )
        for answers in by_cpus.values()
        for alike in answers.values()
    ]


def _merged_to_fit(
    merged: list[CaseBlock[Row]], blocks: list[CaseBlock[Row]]
) -> list[CaseBlock[Row]]:
    """Merge ``blocks`` again, to get a shorter table than ``merged``.

    If a group of CPUs has too many lines in ``merged``, its blocks merge even if their ``details``
    differ.
    """
    lines = Counter(block.cpus for block in merged for _ in block.rows)
    return [
        block
        for cpus, count in lines.items()
        for block in _merged(
            [each for each in blocks if each.cpus == cpus], count * len(lines) < SCREEN // 2
        )
    ]


def _blocks_table(
    blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row], many_models: bool, by_tune: bool
) -> str:
    """The table of these blocks.

    With ``many_models``, CPUs are named in a column if there is room, instead of in section titles.
    With ``by_tune``, only the names that ``-mtune`` accepts are shown, if a row has any.
    """

    def cpus(row: Row) -> Line:
        names = (by_tune and row.selectable_cpus) or row.cpus
        most = 2 if len(", ".join(names)) <= _CLIPPED_WIDTH or not many_models else 1
        return {"source": row.source, "cpus": cpus_text(names, row.models, most)}

    blocks = list(_with_distinct_labels(blocks))
    cells = [{**cpus(row), **layout.cells(row)} for block in blocks for row in block.rows]
    optional = {"source", *layout.drop, *layout.clip, *(() if many_models else ("cpus",))}
    room = _room_for_labels(cells, optional)
    if many_models and any(len(" ".join(block.label)) > room for block in blocks):
        # If each CPU has just one answer, save room by omitting the names of the classes.
        answers = Counter(block.cpus for block in blocks)
        if max(answers.values()) == 1 and not any(
            block.rows[0].guessed or block.forms for block in blocks
        ):
            blocks = [block._replace(label=("",), others=0) for block in blocks]
        elif any(len(part) > room for block in blocks for part in block.label):
            return _blocks_table(blocks, layout, many_models=False, by_tune=by_tune)
    if layout.clip and not many_models:
        room -= _CLIPPED_WIDTH
    room = max([room, _NARROWEST_LABEL, *(len(part) for block in blocks for part in block.label)])
    conditions = {text: text.split() for block in blocks for text in block.conditions if text}
    short = _told_apart(conditions, min(room, _CONDITION_WIDTH) - len("└ if "))
    lines: list[Line] = []
    for block in blocks:
        blank = dict.fromkeys(layout.cells(block.rows[0]))
        labels = _label_lines(block, room)
        if block.conditions != [None]:
            labels += (f"└ if {short[text]}" if text else "└ else" for text in block.conditions)
        above = len(labels) - len(block.rows)
        block_lines: list[Line] = [{layout.heading: label, **blank} for label in labels[:above]]
        for label, row in zip(labels[above:], block.rows, strict=True):
            block_lines += _row_lines(row, label, layout)
        for index, line in enumerate(block_lines):
            repeated = {"cpus": None} if many_models and index else {}
            lines.append({**cpus(block.rows[0]), **repeated, **line})
    text = table(
        lines,
        caption=(),
        sections=("source",) if many_models else ("source", "cpus"),
        strong=list(lines[0])[3:4],
        drop=(*layout.drop, *layout.clip) if many_models else layout.drop,
        clip=layout.clip,
        drop_last=(*layout.clip, "throughput"),
    )
    truncated = [whole for whole, shown in short.items() if shown.split() != conditions[whole]]
    if len(truncated) > _FEW_CONDITIONS or any(len(whole) > 2 * width() for whole in truncated):
        return f"{text}\n--all shows the conditions in full."
    return "\n".join([text, *(paragraph(f"In full: {whole}") for whole in truncated)])


def _with_distinct_labels(blocks: Sequence[CaseBlock[Row]]) -> Iterator[CaseBlock[Row]]:
    """The blocks, with an exact name added to any label that would be ambiguous.

    A label is ambiguous if an earlier block has the same label but different ``figures``. It is
    also ambiguous if its block has a ``special`` insn and the first block for those CPUs has none.
    """
    firsts: dict[Hashable, CaseBlock[Row]] = {}
    for block in blocks:
        first = firsts.setdefault((block.cpus, block.label), block)
        new_names = [name for name in block.name.split() if name not in first.name.split()]
        ambiguous = new_names and block.figures != first.figures
        plainest = firsts.setdefault(block.cpus, block)
        names = new_names if ambiguous else () if plainest.special else dict.fromkeys(block.special)
        yield block._replace(label=(*block.label, f"[{' '.join(names)}]")) if names else block


def _row_lines(row: Row, label: str, layout: CaseLayout[Row]) -> list[Line]:
    """The line of a row, followed by a line for each of the layout's ``asides``."""
    cells = layout.cells(row)
    answer, blank = next(iter(cells)), dict.fromkeys(cells)
    asides = (
        {layout.heading: f"· {text}", **blank, answer: figure}
        for text, figure in layout.asides(row).items()
    )
    return [{layout.heading: label, **cells}, *asides]


def _room_for_labels(lines: Sequence[Line], optional: set[str]) -> int:
    """The width left for the label column, after the columns that are not ``optional``."""
    room = width()
    for key in lines[0].keys() - optional:
        cells = (line[key] for line in lines)
        widest = max(len(file_line(c) if isinstance(c, Place) else cell_text(c)) for c in cells)
        if widest:
            room -= max(widest, len(key)) + GAP
    return room


def _label_lines(block: CaseBlock[Row], room: int) -> list[str]:
    """A block's label, wrapped between its parts to a width of ``room``."""
    parts = [*block.label[:-1], with_others(block.label[-1], block.others), *_marks(block.rows[0])]
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < room:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines


def _marks(row: CaseRow) -> list[str]:
    """The warnings after a label: a guessed match, a required option, or a missing feature."""
    marks = ["(guess)"] if row.guessed else []
    if row.only_if:
        marks.append(f"(if {clipped(row.only_if, _CONDITION_WIDTH)})")
    if row.available is False:
        marks.append(f"(needs {some(row.needs, 2)})" if row.needs else "(not on this CPU)")
    return marks


def _told_apart(words: dict[str, list[str]], room: int) -> dict[str, str]:
    """Each text truncated to about ``room`` characters, in a way that keeps the texts distinct.

    ``words`` maps each text to its words. If several texts would be truncated to the same string,
    their common prefix is shortened instead.
    """
    short = {key: clipped(" ".join(text_words), room) for key, text_words in words.items()}
    alike: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for key, text in short.items():
        alike[text][key] = words[key]
    for group in alike.values():
        columns = map(set, zip(*group.values(), strict=False))
        shared = [word for (word,) in takewhile(lambda column: len(column) == 1, columns)]
        if len(group) > 1 and shared:
            rests = {
                key: text_words[len(shared) :]
                for key, text_words in group.items()
                if text_words != shared
            }
            start = clipped(" ".join(shared), room // 3)
            short |= {key: f"{start} {rest}" for key, rest in _told_apart(rests, room).items()}
    return short


def _remarks(
    blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row], legend: list[str]
) -> list[str]:
    rows = [row for block in blocks for row in block.rows]
    if any(row.via == "fallback" for row in rows):
        legend = [*legend, _FALLBACK]
    if len(one_line := "  ".join(legend)) <= width():
        legend = [one_line]
    return [paragraph(text) for text in (*legend, *layout.caveats(rows)) if text]


def _explained(blocks: Sequence[CaseBlock[Row]], layout: CaseLayout[Row]) -> list[str]:
    return explanations(
        (f"{cpus_text(row.cpus, row.models)}: {block.name}: {heading} {figure}", row.steps)
        for block in blocks
        for row in block.rows
        if row.steps is not None
        for heading, figure in list(layout.cells(row).items())[:1]
    )


def _step_lines(step: Step) -> list[str]:
    if step.kind == "code":
        return [f"    | {harmless(line)}".rstrip() for line in step.text.expandtabs().split("\n")]
    text, where = paragraph(step.text, "  "), harmless(step.where or "")
    room = width() - len(text.rpartition("\n")[2])
    if len(where) + 2 <= room or not where:
        return [(text + where.rjust(room)).rstrip()]
    return [text, where.rjust(width())]
