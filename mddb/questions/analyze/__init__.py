"""The ``analyze`` command: each line's timing and dependences, and each loop's bottleneck."""

import gc
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from mddb.answer import Note, warning
from mddb.catalog.caveats import caveats, unused_assumptions
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, target_of
from mddb.conditions.cases import Assumptions
from mddb.decode import Decoded, Decoder, decoder
from mddb.description.assembly import Listing, Region
from mddb.errors import InputError, MddbError, QueryError
from mddb.names import counted, some
from mddb.questions.analyze import flow
from mddb.questions.analyze.costs import Costs
from mddb.questions.analyze.estimate import Estimator
from mddb.questions.analyze.lines import Lines
from mddb.questions.analyze.rows import Analysis, LineRow, LoopRow
from mddb.targets import Target
from mddb.timing import mca_model

_MOST_CPUS = 16
# A source is used only if it decodes at least half of the lines, or a fifth of a short fragment.
# The limit is that high because a MIPS source decodes almost half of a RISC-V file. A source must
# also decode at least half as much as the best source, so that Arm is not used for AArch64 code.
_LEAST_SHARE = 0.5
_LEAST_SHARE_OF_FRAGMENT = 0.2
_LONGEST_FRAGMENT = 20


class Options(NamedTuple):
    """The options of `mddb.Database.analyze`."""

    function: str | None = None
    loops: bool = False
    as_loop: bool = False
    mc: str | None = None
    assume: Iterable[str] = ()
    explain: bool = False
    innermost: bool = False


class _DecodedListing(NamedTuple):
    """A listing as one source decodes it."""

    cpu_group: CpuGroup
    listing: Listing
    decoded: list[Decoded]

    @property
    def share(self) -> float:
        """The fraction of lines that decode.

        Only distinctive lines are counted, provided that there are at least two. A line is
        distinctive if it has several operands, and either reads a register or fails to decode. A
        line that decodes but reads no register proves little: the decoder may have mistaken another
        target's register names for symbols.
        """
        every, distinctive = [], []
        for statement, line in zip(self.listing.statements, self.decoded, strict=True):
            if (line.candidates or line.problem) and not (line.continues or statement.data):
                every.append(line.problem is None)
                if "," in statement.shown and (line.uses or line.problem):
                    distinctive.append(every[-1])
        verdicts = distinctive if len(distinctive) > 1 else every
        return sum(verdicts) / len(verdicts) if verdicts else 0.0


class _SourceAnalysis:
    """One source's rows and notes for one CPU, gathered over the parts of the input."""

    def __init__(self, scope: Scope, group: CpuGroup, assumed: Assumptions, options: Options):
        self.lines: list[LineRow] = []
        self.loops: list[LoopRow] = []
        self.left_out = 0
        self._model = mca_model(scope.db, group)
        self._costs = Costs(self._model, assumed, options.explain)
        self._options = options
        self._listing_notes: list[str] = []
        self._count = 0
        # The lines that need a note, by line number.
        self._problems: dict[int, str] = {}
        self._lacked: dict[int, Sequence[str]] = {}
        self._macros: list[int] = []
        self._atomic: dict[int, str] = {}
        self._too_deep: list[int] = []

    def add(self, listing: Listing, decoded: Sequence[Decoded], only_loops: bool) -> None:
        statements, options = listing.statements, self._options
        blocks = flow.blocks_of(statements, decoded)
        lines = Lines(self._model, self._costs, statements, decoded, blocks)
        loops, wanted = flow.loops_of(blocks), set(range(len(statements)))
        if listing.regions:
            loops = flow.loops_in(listing.regions, blocks, loops)
            wanted = {index for region in listing.regions for index in region.statements}
        if only_loops:
            wanted = {index for loop in loops for index in loop.statements}
        self._note(listing, lines, sorted(wanted))
        self._too_deep += (statements[x.path[0].start].line.number for x in loops if x.hides_more)
        if options.innermost and any(loop.innermost for loop in loops):
            loops = [loop for loop in loops if loop.innermost]
            others = wanted.difference(index for loop in loops for index in loop.statements)
            self.left_out += len({statements[n].line.number for n in others if lines.has_row(n)})
            wanted -= others
        estimator, with_lines = Estimator(lines), not (only_loops and options.loops)
        rows: dict[int, list[LineRow]] = {}
        for loop in loops:
            feeds, may_alias = lines.loop_feeds(loop)
            loop_rows = lines.rows(loop.statements, feeds) if with_lines else {}
            body = [row for each in loop_rows.values() for row in each[:1]]
            self.loops.append(estimator.row(loop, feeds, body, may_alias))
            if len(loop.path) == 1:
                rows |= loop_rows
        for block in blocks if with_lines else ():
            if path := [n for n in block.statements if n in wanted and n not in rows]:
                rows |= lines.rows(path, lines.feeds(path, repeats=False))
        in_order = (row for index in sorted(rows) for row in rows[index])
        self.lines += sorted(in_order, key=lambda row: row.line)

    def _note(self, listing: Listing, lines: Lines, wanted: Iterable[int]) -> None:
        self._listing_notes += listing.notes
        for index in filter(lines.has_row, wanted):
            line, timed = lines.decoded[index], lines.timed[index]
            number = line.line.number
            self._count += 1
            if lines.is_undecoded(index):
                self._problems[number] = f"{listing.path}:{number}: {line.problem}"
            if timed and timed.availability.available is False:
                self._lacked[number] = timed.availability.needs
            if line.expansion:
                self._macros.append(number)
            if line.maybe_atomic:
                self._atomic[number] = line.maybe_atomic

    def notes(self) -> Iterator[str]:
        model, name = self._model, self._model.source.name
        yield from self._listing_notes
        if self._too_deep:
            yield warning(
                f"loops nested more than {flow.MAX_DEPTH} deep are not looked for;"
                f" there are some within the loop at {_lines(self._too_deep)}"
            )
        if problems := list(self._problems.values()):
            yield warning(
                f"{name} cannot decode {len(problems):,} of {counted(self._count, 'line')};"
                f" the first is {problems[0]}"
            )
        if self._lacked:
            needs = dict.fromkeys(itertools.chain(*self._lacked.values()))
            yield warning(
                f"in {name}, {model.cpu_group.cpus[0]} lacks {some(needs, 3)},"
                f" so a figure may be a placeholder: {_lines(self._lacked)}"
            )
        if self._macros:
            yield f"{name} times a macro as its last instruction only: {_lines(self._macros)}"
        if self._atomic:
            yield (
                f"{name} assumes {_lines(self._atomic)} not to be atomic; an atomic insn such as"
                f" {next(iter(self._atomic.values()))} prints the same assembly but has another"
                " latency, so compile with `gcc -dp` to show which insn it is"
            )
        yield from model.pipeline.hook_notes
        if self.loops and model.pipeline.in_order:
            yield from model.pipeline.notes


def _lines(numbers: Iterable[int]) -> str:
    return f"line {some(map(str, numbers))}"


def analyze(
    scope: Scope, parts: Iterator[Callable[[Target], Listing]], options: Options
) -> Analysis[LineRow] | Analysis[LoopRow]:
    """The rows of ``analyze``.

    Each of the ``parts`` is a function that parses a piece of the input in a given target's syntax.
    The first part decides which sources are used. If there are several parts, as for a large
    binary, only their loops are kept.
    """
    assumed, groups = Assumptions(options.assume), _cpu_groups(scope)
    notes: list[str] = []
    first = list(itertools.islice(parts, 2))
    only_loops = len(first) > 1 and options.function is None
    if only_loops and not options.loops:
        hint = "only loops are shown; --loops lists them, and --function shows one whole"
        notes.append(Note(hint, "hint"))
    analyses: dict[CpuGroup, _SourceAnalysis] = {}
    decoder_of = cache(partial(decoder, scope.db, mc=options.mc))
    for part in itertools.chain(first, parts):
        listings = {
            group: _chosen(part(target_of(scope.db, group.source.id)), options, only_loops)
            for group in analyses or groups
        }
        if not any(listing.statements for listing in listings.values()):
            continue
        results, errors = _decoded(decoder_of, listings, only_loops)
        if not analyses:
            results = _matching_sources(results, errors)
            notes += (warning(f"{name} is left out: {error}") for name, error in errors.items())
            for group, _, _ in results:
                analyses[group] = _SourceAnalysis(scope, group, assumed, options)
        elif errors:
            raise next(iter(errors.values()))
        for group, listing, decoded in results:
            analyses[group].add(listing, decoded, only_loops)
        if only_loops:
            gc.collect(0)  # Free this part's reference cycles; the CLI disables automatic GC.
    lines = [row for each in analyses.values() for row in each.lines]
    loops = [row for each in analyses.values() for row in each.loops]
    left_out = max((each.left_out for each in analyses.values()), default=0)
    notes += (note for each in analyses.values() for note in each.notes())
    if options.loops and not loops:
        notes.append(Note("there is no loop; --as-loop takes the whole input for one", "hint"))
    if options.loops and (aliasing := sum(loop.may_alias for loop in loops)):
        notes.append(f"unrelated pointers are assumed not to overlap in {counted(aliasing, 'row')}")
    notes += caveats(scope, dict.fromkeys(group.source for group in analyses))
    notes += unused_assumptions(assumed)
    if options.loops:
        slowest_first = sorted(loops, key=lambda loop: -(loop.cycles or 0))
        return Analysis(LoopRow, slowest_first, notes, lines, loops, left_out)
    return Analysis(LineRow, lines, notes, lines, loops, left_out)


def _cpu_groups(scope: Scope) -> list[CpuGroup]:
    """A group for each CPU, since the CPUs of one model may differ in features and issue rate."""
    if not scope.cpus:
        raise QueryError("analyze needs a CPU; give --cpu, which `mddb query cpus` lists")
    groups = [
        group._replace(cpus=(cpu,))
        for source in scope.sources
        for group in scope.cpu_groups(source)
        for cpu in group.cpus
    ]
    if len(groups) > _MOST_CPUS:
        raise QueryError(f"that is {len(groups)} CPUs, and analyze takes {_MOST_CPUS} at most")
    return groups


def _chosen(listing: Listing, options: Options, only_loops: bool) -> Listing:
    if only_loops:
        return flow.functions_with_loops(listing)
    if options.as_loop and not listing.regions:
        return listing._replace(regions=[Region(None, range(len(listing.statements)))])
    return listing


def _decoded(
    decoder_of: Callable[..., Decoder], listings: Mapping[CpuGroup, Listing], only_loops: bool
) -> tuple[list[_DecodedListing], dict[str, MddbError]]:
    """The listing as each source decodes it, and the error of each source that cannot."""
    results, errors = [], {}
    for group, listing in listings.items():
        try:
            decoding = decoder_of(group)
            # GCC's decoder is slow but needs no context, so decode only the lines in loops.
            if only_loops and group.source.compiler == "gcc":
                decoded = flow.decoded_loops(decoding, listing.statements)
            else:
                decoded = decoding.decode([each.line for each in listing.statements])
        except MddbError as error:
            errors[group.source.name] = error
        else:
            results.append(_DecodedListing(group, listing, decoded))
    return results, errors


def _matching_sources(
    results: Sequence[_DecodedListing], errors: Mapping[str, MddbError]
) -> list[_DecodedListing]:
    """The results of the sources whose architecture matches the assembly."""
    shares = [each.share for each in results]
    best = max(shares, default=0)
    is_fragment = all(len(each.listing.statements) <= _LONGEST_FRAGMENT for each in results)
    least = max(_LEAST_SHARE_OF_FRAGMENT if is_fragment else _LEAST_SHARE, best * _LEAST_SHARE)
    if best >= least:
        return [each for each, share in zip(results, shares, strict=True) if share >= least]
    if errors:
        raise next(iter(errors.values()))
    _, listing, decoded = results[shares.index(best)]
    sources = " or ".join(dict.fromkeys(each.cpu_group.source.name for each in results))
    unknown = [line for line in decoded if line.problem] or decoded
    shown = listing.statements[decoded.index(unknown[0])].shown
    raise InputError(
        listing.path,
        unknown[0].line.number,
        f"this is not assembly for {sources}: {len(unknown):,} of"
        f" {counted(len(decoded), 'line')} cannot be decoded, the first being"
        f" `{shown[:60]}`" + (f" ({unknown[0].problem})" if len(unknown) == 1 else ""),
    )
