"""Reads assembly from a compiler, a disassembler or a profiler, or pasted from elsewhere."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from mddb.description.assembly import Listing, Statement
from mddb.description.place import Place
from mddb.errors import InputError, QueryError
from mddb.ingest.listing.assembly import read_assembly
from mddb.ingest.listing.binary import MAGIC, Binary, Part, is_binary
from mddb.ingest.listing.disassembly import read_disassembly
from mddb.ingest.listing.labels import only_function
from mddb.ingest.listing.syntax import LINE_LENGTH
from mddb.ingest.text import checked_text, read_input, tidy
from mddb.targets import LineSyntax, Target, target_named

# A function that parses the input in the syntax of a given target.
ListingReader = Callable[[Target], Listing]

_NOT_ASSEMBLY = {
    "LLVM IR; compile it with llc first": re.compile(r"^(target triple = |define .*\{$)", re.M),
    "perf's --stdio2 view, which has no addresses; use `perf annotate --stdio`": re.compile(
        r"^Samples: .* of events? '", re.M
    ),
    "a disassembly without addresses; leave out the option that hides them": re.compile(
        r"^<(?!L\d+>).*>:$", re.M
    ),
    "a machine description; load it with `mddb ingest`": re.compile(r"^\(define_\w+ ", re.M),
}
# A label, or the address in a disassembly.
_PLACE = re.compile(r"\s*([\w.$]+):")
_LOOP_SETUP = re.compile(r"loop([01]) ?\( ?#*(?:0x)?([\w.$]+)")
_LOOP_END = re.compile(r":endloop([01])")

_QUOTE = re.compile(r"^(?:[ \t]?>)+", re.MULTILINE)
_FILE_OFFSET = re.compile(r" \(File Offset: 0x[0-9a-f]+\)")

_OTOOL_LINE = re.compile(r"^([0-9a-f]{16}|[0-9a-f]{8})(?:\t| {2,8})(?=\w)", re.MULTILINE)
_OTOOL_SYMBOL = re.compile(r"^(\S.*):[ \t]*\n(?=([0-9a-f]{16}|[0-9a-f]{8})[\t ])", re.MULTILINE)

_MSVC_PROCEDURE = re.compile(r"^([^\s;][^;\n]*?)(?<=\S)[ \t]+PROC\b.*", re.MULTILINE)
_MSVC_END = re.compile(r"[ \t]ENDP\b")
_MSVC = [
    (
        r"^(?:[^\s;][^;\n]*[ \t](?:ENDP|ENDS|SEGMENT)|[ \t]*(?:PUBLIC|EXTRN|TITLE|END|ALIGN))\b.*",
        "",
    ),
    (r"^[ \t]*(?:INCLUDELIB|include)\b.*", ""),
    (r"^(?:\S+)?[ \t]+(?:D[BWDQ]|ORG)[ \t].*", "\t.byte 0"),
    (r"\bnpad[ \t]+\d+", "nop"),
    (r"\bret[ \t]+0\b", "ret"),
    (r"\bSHORT ", ""),
    (r"\$(L[LN]\d+)@", r".\1_"),
    (r"\b(\d[0-9a-fA-F]*)H\b", r"0x\1"),
    (r"(?<=[ \t,:])[\w$]*[?@][\w$?@]*", "symbol"),
]


def listing_parts(
    file: str | Path | None, text: str | None, function: str | None = None
) -> Iterator[ListingReader]:
    """A reader for each part of a listing. Only a large binary has several parts."""
    if (file is None) == (text is None):
        raise QueryError("give either a file or a text")
    if file is not None and is_binary(file):
        for part in Binary(file).parts(function):
            yield _for_targets(partial(_read_part, part, str(file)))
    else:
        path, whole = ("text", text or "") if file is None else _text_of(file)
        yield _for_targets(partial(_read, whole, path, function))


def _for_targets(read: Callable[[LineSyntax], Listing]) -> ListingReader:
    once = cache(read)
    return lambda target: once(target.lines)


def _text_of(file: str | Path) -> tuple[str, str]:
    """A file's name for messages, and its text."""
    path, data = read_input(file)
    if data.startswith(MAGIC):
        raise InputError(path, None, "is a binary; name its file, or give what objdump -d prints")
    if data.startswith((b"BC\xc0\xde", b"!<thin>")):
        raise InputError(path, None, "holds no machine code; give an object file")
    # Remove a NUL at the end of a line. `clang -g` prints raw bytes in comments, even zero bytes.
    return path, checked_text(data.replace(b" \0\n", b" \n").replace(b" \0\r\n", b" \n"), path)


def read_listing(text: str, path: str, target: str) -> Listing:
    """The listing in a text. ``target`` is a back end's folder, such as ``aarch64`` or ``X86``."""
    return _read(text, path, None, target_named(target).lines)


def _read_part(part: Part, path: str, syntax: LineSyntax) -> Listing:
    listing = read_disassembly(part.lines, path, syntax, part.number, part.file_format)
    if listing is None:
        return Listing(path, [], [], part.notes)
    statements = list(_with_unnamed(listing.statements, part.ends))
    listing = listing._replace(statements=statements, notes=[*part.notes, *listing.notes])
    return _completed(listing, part.lines, part.number, syntax)


def _with_unnamed(statements: Sequence[Statement], ends: Mapping[int, int]) -> Iterator[Statement]:
    """The statements, with code past the end of a symbol moved to a function "(after NAME)".

    objdump lists a stripped function under the previous symbol.
    """
    functions: list[str | None] = []
    for name, group in groupby(statements, attrgetter("function")):
        addresses = [each.address or 0 for each in group]
        end = ends.get(addresses[0], addresses[-1] + 1)
        functions += (name if address < end else f"(after {name})" for address in addresses)
    for statement, function in zip(statements, functions, strict=True):
        if statement.target is not None and functions[statement.target] != function:
            yield statement._replace(function=function, target=None)
        elif statement.function != function:
            yield statement._replace(function=function)
        else:
            yield statement


def _read(text: str, path: str, function: str | None, syntax: LineSyntax) -> Listing:
    text = tidy(text)
    lines = text.split("\n")
    if max(map(len, lines)) > LINE_LENGTH.most:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > LINE_LENGTH.most)
        raise LINE_LENGTH.passed(Place(path, number))
    for what, mark in _NOT_ASSEMBLY.items():
        if mark.search(text):
            raise InputError(path, None, f"is not assembly but {what}")
    if (plain := _as_gnu(text)) != text:
        lines = plain.split("\n")
    listing = read_disassembly(lines, path, syntax) or read_assembly(plain, path, syntax)
    if all(each.data for each in listing.statements):
        raise InputError(path, None, "holds no instructions")
    listing = _completed(listing, lines, 1, syntax)
    return listing if function is None else only_function(listing, function)


def _completed(listing: Listing, lines: Sequence[str], start: int, syntax: LineSyntax) -> Listing:
    is_padding = re.compile(syntax.padding).search
    statements = [
        each._replace(padding=True) if is_padding(each.shown) else each
        for each in listing.statements
    ]
    return listing._replace(
        statements=_in_packets(statements, lines, start) if syntax.packets else statements
    )


def _in_packets(
    statements: Sequence[Statement], lines: Sequence[str], first_number: int
) -> list[Statement]:
    """The statements, with Hexagon's packets and hardware loops marked from the raw ``lines``."""
    marked = list(statements)
    order = sorted(range(len(marked)), key=lambda index: marked[index].line.number)
    numbers = [marked[index].line.number for index in order]
    places: dict[str, int] = {}
    loops: dict[str, str] = {}
    packet: int | None = None  # the first statement of the open packet
    for number, whole in enumerate(lines, first_number):
        line = whole.partition("//")[0]
        start, end = bisect_left(numbers, number), bisect_left(numbers, number + 1)
        if place := _PLACE.match(line):
            places[place[1]] = start
        loops.update(_LOOP_SETUP.findall(line))
        if "{" in line:
            packet = start
        for index in order[max(start, packet + 1) : end] if packet is not None else ():
            marked[index] = marked[index]._replace(joined=True)
        if "}" in line:
            packet = None
        # If two loops end on this line, mark only the inner loop, which is named first.
        closed = _LOOP_END.search(line)
        if closed and (first := places.get(loops.get(closed[1], ""), end)) < end:
            last = order[end - 1]
            marked[last] = marked[last]._replace(target=order[first], loops_back=True)
    return marked


def _as_gnu(text: str) -> str:
    """Converts a quoted mail, or MSVC's or otool's output, to GNU syntax. Line numbers are kept."""
    if ">" in text:
        text = _FILE_OFFSET.sub("", _QUOTE.sub("", text))
    if "\n0" in text and len(_OTOOL_LINE.findall(text)) * 2 > text.strip().count("\n"):
        return _OTOOL_LINE.sub(r"\1:\t", _OTOOL_SYMBOL.sub(r"\2 <\1>:\n", text))
    if "PROC" in text and _MSVC_END.search(text):
        for pattern, replacement in _MSVC:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
        return _MSVC_PROCEDURE.sub(r'"\1":', text)
    return text
