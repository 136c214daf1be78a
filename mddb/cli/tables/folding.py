"""Folds the rows of a question about latency until the answer fits one screen."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Generic, NamedTuple, Protocol, TypeVar

from mddb.cli.tables.table import Cell, clipped, owners, paragraph
from mddb.names import counted, some
from mddb.terms.term import parse

# Of 40 lines, the rest is for remarks and notes.
SCREEN = 28
_SLACK = 4
FEW_MODELS = 4
_CONDITION_WIDTH = 44
# An example of several instructions. C code may print them with no break, among unknown operands.
_SEQUENCE = re.compile(r"; \.\.\.$|\.\.\. [a-z]+ \.\.\.,")


class OfSource(Protocol):
    @property
    def source(self) -> str: ...


class AboutCpus(OfSource, Protocol):
    @property
    def cpus(self) -> list[str]: ...
    @property
    def models(self) -> list[str]: ...
    @property
    def via(self) -> str | None: ...
    @property
    def needs(self) -> list[str] | None: ...
    @property
    def available(self) -> bool | None: ...


T = TypeVar("T")
Listed = TypeVar("Listed", bound=OfSource)
Row = TypeVar("Row", bound=AboutCpus)


class Block(NamedTuple, Generic[Row]):
    """The cases of one instruction or pair, of which the first that holds applies.

    Blocks with an equal ``answer`` share their lines and, if room is short, so do those with an
    equal ``gist``. ``others`` counts the labels that a block then stands for as well.
    """

    rows: list[Row]
    conditions: list[str | None]
    label: str
    answer: Hashable
    gist: Hashable
    others: int = 0

    @property
    def owner(self) -> tuple[str, ...]:
        return self.rows[0].source, *self.rows[0].cpus


def is_brief(*terms: str) -> bool:
    """Whether the terms ask for an answer, rather than for a list."""
    return not any(parse(term).lists for term in terms)


def runs(
    rows: Sequence[Row], subject: Callable[[Row], Hashable], ends: Callable[[Row], bool]
) -> Iterator[list[Row]]:
    """A run is about one subject, and goes up to the row that has no condition."""
    run: list[Row] = []
    for row in rows:
        if run and (ends(run[-1]) or (run[0].cpus, subject(run[0])) != (row.cpus, subject(row))):
            yield run
            run = []
        run.append(row)
    yield from [run] if run else []


def model_count(blocks: Sequence[Block[Row]]) -> int:
    return len({(block.rows[0].source, *block.rows[0].models) for block in blocks})


def without_lacking(
    blocks: list[Block[Row]], keep: bool, noun: str = "form"
) -> tuple[list[Block[Row]], list[str]]:
    """Leave out what the CPUs lack, unless that is all there is; and say what they lack."""
    lacking = [block for block in blocks if block.rows[0].available is False]
    if not lacking:
        return blocks, []
    had = [block for block in blocks if block.rows[0].available is not False]
    kept = blocks if keep or not had or len({block.label for block in blocks}) == 1 else had
    cpus = list(dict.fromkeys(cpu for block in lacking for cpu in block.rows[0].cpus))
    who = f"{cpus[0]} lacks" if len(cpus) == 1 else f"{counted(len(cpus), 'CPU')} lack"
    wanted = Counter(name for block in lacking for name in block.rows[0].needs or ())
    features = some((name for name, _ in wanted.most_common()), 2)
    if len(kept) == len(blocks):
        return kept, [paragraph(f"{who} what this needs ({features}), so it may be a placeholder.")]
    forms = counted(len({(block.rows[0].source, block.label) for block in lacking}), noun)
    return kept, [
        paragraph(f"Left out: {forms} that {who} (needing {features}); --all shows them.")
    ]


def without_sequences(
    blocks: list[Block[Row]], keep: bool, forms: Callable[[Row], Iterable[str | None]]
) -> tuple[list[Block[Row]], list[str]]:
    """Leave out the pairs with a form of several instructions, if their CPUs have plainer ones."""
    if keep:
        return blocks, []
    counts = [sum(bool(_SEQUENCE.search(form or "")) for form in forms(b.rows[0])) for b in blocks]
    fewest: dict[object, int] = {}
    for block, count in zip(blocks, counts, strict=True):
        fewest[block.owner] = min(count, fewest.get(block.owner, count))
    kept, left_out = [], set()
    for block, count in zip(blocks, counts, strict=True):
        if count == fewest[block.owner]:
            kept.append(block)
        else:
            left_out.add((block.rows[0].source, block.label))
    pairs = counted(len(left_out), "pair")
    remark = f"Left out: {pairs} with a sequence of instructions; --all shows them."
    return kept, [remark] * bool(left_out)


def screenful(
    blocks: list[Block[Row]], draw: Callable[[list[Block[Row]]], str], brief: bool
) -> list[str]:
    """Fold equal answers. If ``brief``, go on until it fits; each compiler gets its turn."""
    many = model_count(blocks) > FEW_MODELS
    if brief:
        # What the description says comes before what the compiler does for want of it.
        blocks = _by_owner(blocks, _is_fallback)
    folded = _folded(
        blocks,
        lambda block: block.gist if many or (brief and _is_fallback(block)) else block.answer,
    )
    if many or not brief:
        return [draw(folded), *_legend(folded, 0)]
    if len(folded) > SCREEN or _length(draw(folded)) > SCREEN:
        folded = _folded(blocks, lambda block: block.gist)
    by_owner = defaultdict(list)
    for block in folded:
        by_owner[block.owner].append(block)
    shown, text = _in_turn(by_owner.values(), draw)
    return [text, *_legend(shown, len(folded) - len(shown))]


def first_screen(rows: Sequence[Listed], draw: Callable[[Sequence[Listed]], str]) -> str:
    """The first rows of each source, as many as fit."""
    if len(rows) <= SCREEN + _SLACK and _length(text := draw(rows)) <= SCREEN + _SLACK:
        return text
    by_source = defaultdict(list)
    for row in rows:
        by_source[row.source].append(row)
    shown, text = _in_turn(by_source.values(), draw)
    left_out = counted(len(rows) - len(shown), "more row")
    return f"{text}\n--all shows {left_out}." if len(shown) < len(rows) else text


def _in_turn(groups: Collection[list[T]], draw: Callable[[list[T]], str]) -> tuple[list[T], str]:
    """As many from the start of each group as fit a screen, and at least one."""
    for most in range(min(SCREEN, max(map(len, groups))), 0, -1):
        shown = [each for group in groups for each in group[:most]]
        if (len(shown) <= SCREEN or most == 1) and _length(text := draw(shown)) <= SCREEN:
            break
    return shown, text


def lines_of(
    blocks: Sequence[Block[Row]], heading: str, cells: Callable[[Row], dict[str, Cell]]
) -> Iterator[dict[str, Cell]]:
    """For each block one line, or a line with the label and one for each condition."""
    room = max([_CONDITION_WIDTH, *(len(block.label) for block in blocks)]) - len("└ if ")
    short = _told_apart({c: c.split() for b in blocks for c in b.conditions if c}, room)
    for block in blocks:
        first = block.rows[0]
        label = block.label + f" +{block.others}" * bool(block.others)
        start: dict[str, Cell] = {"source": first.source, "cpus": owners(first.cpus, first.models)}
        if block.conditions == [None]:
            yield start | {heading: label} | cells(first)
            continue
        yield start | {heading: label} | dict.fromkeys(cells(first))
        for row, condition in zip(block.rows, block.conditions, strict=True):
            test = f"if {short[condition]}" if condition else "else"
            yield start | {heading: f"└ {test}"} | cells(row)


def _told_apart(words: dict[str, list[str]], room: int) -> dict[str, str]:
    """Clip each text. Where several come out alike, cut the words that they share instead."""
    short = {key: clipped(" ".join(own), room) for key, own in words.items()}
    alike: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for key, text in short.items():
        alike[text][key] = words[key]
    for group in alike.values():
        columns = map(set, zip(*group.values(), strict=False))
        shared = [word for (word,) in takewhile(lambda column: len(column) == 1, columns)]
        rests = {key: own[len(shared) :] for key, own in group.items() if own != shared}
        start = clipped(" ".join(shared), room // 3)
        short |= {key: f"{start} {rest}" for key, rest in _told_apart(rests, room).items()}
    return short


def _folded(
    blocks: Sequence[Block[Row]], key: Callable[[Block[Row]], Hashable]
) -> list[Block[Row]]:
    alike: dict[object, list[Block[Row]]] = defaultdict(list)
    for block in blocks:
        alike[block.owner, key(block)].append(block)
    return _by_owner(
        [own[0]._replace(others=len({block.label for block in own}) - 1) for own in alike.values()]
    )


def _by_owner(
    blocks: list[Block[Row]], later: Callable[[Block[Row]], bool] = lambda _: False
) -> list[Block[Row]]:
    places = {owner: at for at, owner in enumerate(dict.fromkeys(block.owner for block in blocks))}
    return sorted(blocks, key=lambda block: (places[block.owner], later(block)))


def _is_fallback(block: Block[Row]) -> bool:
    return block.rows[-1].via == "fallback"


def _legend(shown: Sequence[Block[Row]], left_out: int) -> list[str]:
    parts = ["+N counts others with that answer"] * any(block.others for block in shown)
    parts += [f"{counted(left_out, 'more answer')} left out"] * bool(left_out)
    return [f"{'; '.join(parts)}; --all shows each by name."] if parts else []


def _length(text: str) -> int:
    return text.count("\n") + 1
