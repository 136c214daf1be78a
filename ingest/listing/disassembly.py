"""Reads code with addresses: objdump of GNU and LLVM, gdb, lldb and perf annotate."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from mddb.description.assembly import AsmLine, Listing, Statement
from mddb.description.place import Place
from mddb.ingest.listing.syntax import (
    INSTRUCTIONS,
    INTEL_SYNTAX,
    data_statement,
    looks_intel,
)
from mddb.ingest.text import one_line
from mddb.targets import LineSyntax

# The margin before a line's address: perf's sample counts and bar, or a debugger's arrow.
_MARGIN = re.compile(
    r"\s*+(?:(?:(?P<samples>\d{1,20}+(?:[.,]\d\d)?+)\s++(?:[\d.,]++\s++)*+)?[:│|]|[=-]>)?\s*+"
)
_ADDRESS = re.compile(
    r"(?P<prefix>0x)?(?P<address>[0-9a-f]{1,16})"
    r"(?:\s+<(?P<symbol>.*?)(?:\+\w+)?>:?|:)(?:\s+|$)"
    r"[/\\|,'+>X -]*+"  # the arrows of --visualize-jumps
)
HEADING = re.compile(r"(?:\d+\s+)?[0-9a-f]{8,16} <(?P<name>.*)>:$")
_DEBUGGER = re.compile(r"Dump of assembler code for function (?P<name>.*):$|[^\s`]+`(?P<lldb>.*):$")
FILE_FORMAT = re.compile(r"\sfile format (\S+)")
_BYTES = re.compile(r"((?:(?:[0-9a-f]{2}){1,8} )*(?:[0-9a-f]{2}){1,8})(?:\s+|$)")
_MNEMONIC = re.compile(r"[a-f]{2,6}")
_RELOCATION = re.compile(r"R_[A-Z]|(ARM64|X86_64)_RELOC_|IMAGE_REL_")
# The placeholder for a symbol in an unlinked object: a zero, or on x86 an address with no base.
_PLACEHOLDER = re.compile(r"\b0x0\b|(?:[\s,]|\bds:)0x[0-9a-f]+(?:\(,|,%|$)|\*[1248]\+0x")
# No linker puts code below this address.
_LOWEST_LINKED = 0x100
_DESTINATION = re.compile(
    r"(?P<before>[^<]*[\s,])(?:0x)?(?P<address>[0-9a-f]{1,16})(?: ++<(?P<symbol>.*)>)?"
)
_SYMBOLIZED = re.compile(r"(?<![0-9a-f] )<(L\d+)>:?$")  # llvm-objdump --symbolize-operands
# Mnemonics that may be branches, for disassemblers that print a target as a plain number.
_BRANCH = re.compile(r"[bj].*|c\w*[bj]\w*|tbn?z|loop\w*")
_CONDITIONAL = re.compile(r"(c\.)?b(eq|ne|lt|ge|gt|le)")
_OFFSET = re.compile(r"[+-]\w+$|^\+\d+$")
# Labels that objdump shows as if they began a function: local ones, and Arm's mapping symbols.
_LOCAL_SYMBOL = re.compile(r"\.L|\$[a-z](\.|$)|L\d|LBB\d|ltmp\d")
# Text to strip from a Hexagon line: the encoding repeated as one word, the braces, and `immext`,
# which belongs to the next instruction. `_in_packets` reads the braces from the raw lines.
_PACKET_MARKS = re.compile(r"^(?:[0-9a-f]{8}\s)?[\s{]*|\}.*|immext\(.*")
_DATA = (".word", ".short", ".byte", ".long", ".quad")
_32_BIT_X86 = ("elf32-i386", "pe-i386", "pei-i386")


class _AddressedLine(NamedTuple):
    """A line of disassembly that has an address.

    section      a counter that increases at each new function
    rest         the text after the address
    label        the line's label from ``--symbolize-operands``
    halfwords    the encoding is shown in 16-bit groups
    relocation   the symbol of the line's relocation, unless that symbol is local
    unrelocated  the line has a relocation, which the linker has yet to apply
    """

    number: int
    section: int
    function: str | None
    address: int
    rest: str
    label: str | None
    halfwords: bool = False
    samples: float | None = None
    relocation: str | None = None
    unrelocated: bool = False


def is_local(symbol: str) -> bool:
    return bool(_LOCAL_SYMBOL.match(symbol))


def read_disassembly(
    lines: Sequence[str], path: str, syntax: LineSyntax, start: int = 1, file_format: str = ""
) -> Listing | None:
    """The listing of a disassembly that begins at line ``start``; None for any other text."""
    entries, is_disassembly = _entries(lines, path, start)
    # In assembly, `1:` is a label.
    if not entries or not (
        is_disassembly or _have_bytes(entries) or _are_only_code(entries, lines)
    ):
        return None
    formats = (FILE_FORMAT.search(line) for line in lines[: entries[0].number - start])
    file_format = next((found[1] for found in formats if found), file_format)
    sections = [list(section) for _, section in groupby(entries, attrgetter("section"))]
    entries = [
        entry
        for section in sections
        for entry in (_without_bytes(section) if _have_bytes(section) else section)
    ]
    marks = (*syntax.with_semicolon_comments().comment, "//")
    comment = re.compile(rf"\s(?:{'|'.join(map(re.escape, marks))})(?:\s|$)")
    if syntax.packets:
        entries = [entry._replace(rest=_PACKET_MARKS.sub("", entry.rest)) for entry in entries]
    entries = [
        entry if text == entry.rest else entry._replace(rest=text)
        for entry in entries
        if (text := comment.split(entry.rest, 1)[0].strip())
    ]
    # gdb's /m lists by source line, so sort by address.
    entries.sort(key=lambda entry: (entry.section, entry.address))
    directives = [".code32"] if file_format in _32_BIT_X86 else []
    if looks_intel((entry.rest for entry in entries), syntax):
        directives.append(INTEL_SYNTAX)
    return _listing(path, _statements(entries, syntax, tuple(directives)))


def _listing(path: str, statements: Sequence[Statement]) -> Listing:
    """The listing of the statements. A branch to itself counts as unrelocated, not as a loop."""
    unrelocated = [each for index, each in enumerate(statements) if each.target == index]
    notes = [
        f"{path}:{each.line.number}: warning: this branch is not relocated yet, so loops may"
        " be missing; link the object first, or give the compiler's -S output"
        for each in unrelocated
        if _CONDITIONAL.match(each.shown)
    ]
    kept = [
        each._replace(target=None) if each.target == index else each
        for index, each in enumerate(statements)
    ]
    return Listing(path, kept, [], notes[:1])


def _entries(lines: Sequence[str], path: str, start: int) -> tuple[list[_AddressedLine], bool]:
    """The lines that have an address, and whether the text is surely from a disassembler."""
    entries: list[_AddressedLine] = []
    section, function, label, is_disassembly = 0, None, None, False
    for number, whole in enumerate(lines, start):
        if ":" not in whole and "<" not in whole:
            continue
        margin = _MARGIN.match(whole)
        line = whole[margin.end() if margin else 0 :].rstrip()
        if heading := HEADING.match(line) or _DEBUGGER.match(line):
            name, is_disassembly = heading[heading.lastgroup or 0], True
            if function is None or not is_local(name):
                section, function = section + 1, name
        elif found := _SYMBOLIZED.match(line):
            label = found[1]
        elif (found := _ADDRESS.match(line)) and _RELOCATION.match(line, found.end()):
            symbol = line.split()[-1]
            if entries:
                entries[-1] = entries[-1]._replace(unrelocated=True)
            if entries and not (is_local(symbol) or symbol.startswith(("*ABS*", "R_"))):
                # An x86 branch's relocation has the addend -4, because the offset is relative to
                # the end of the 4-byte field. Drop the addend to get the symbol.
                entries[-1] = entries[-1]._replace(relocation=symbol.removesuffix("-0x4"))
        elif found:
            if found["symbol"] and found["symbol"] != function:
                section, function = section + 1, found["symbol"]
            is_disassembly = is_disassembly or bool(found["prefix"] or found["symbol"] is not None)
            address, rest = int(found["address"], 16), line[found.end() :]
            figure = margin and margin["samples"]
            samples = float(figure.replace(",", ".")) if figure else None
            entries.append(
                _AddressedLine(number, section, function, address, rest, label, samples=samples)
            )
            label = None
            if len(entries) > INSTRUCTIONS.most:
                raise INSTRUCTIONS.passed(Place(path, number))
    return entries, is_disassembly


def _have_bytes(entries: Sequence[_AddressedLine]) -> bool:
    """Whether most lines show their encoding, and not just hex-like mnemonics such as ``fadd``."""
    found = [match[1] for entry in entries if (match := _BYTES.match(entry.rest))]
    return len(found) * 2 > len(entries) and not all(map(_MNEMONIC.fullmatch, found))


def _are_only_code(entries: Sequence[_AddressedLine], lines: Sequence[str]) -> bool:
    """Whether over two thirds of the non-blank lines have an address followed by text."""
    written = sum(bool(line.strip()) for line in lines)
    return len(entries) > 1 and sum(bool(entry.rest) for entry in entries) * 3 > written * 2


def _without_bytes(entries: Sequence[_AddressedLine]) -> list[_AddressedLine]:
    """The lines with their encodings removed. Lines that hold only more bytes are dropped."""
    kept: list[_AddressedLine] = []
    for entry in entries:
        match = _BYTES.match(entry.rest)
        if match and (text := entry.rest[match.end() :]):
            kept.append(entry._replace(rest=text, halfwords=len(match[1].split()[0]) == 4))
        elif match and kept and entry.unrelocated:
            kept[-1] = kept[-1]._replace(unrelocated=True)
    return kept


def _statements(
    entries: Sequence[_AddressedLine], syntax: LineSyntax, directives: tuple[str, ...]
) -> list[Statement]:
    operands = _destinations(entries, syntax)
    thumb = (*directives, syntax.thumb) if syntax.thumb else directives
    thumb_sections = _thumb_sections(entries) if syntax.thumb else set()
    statements = []
    starts: dict[int, int] = {}
    # Without objdump's -r, low addresses are the only sign that an object is not linked.
    unlinked = any(entry.address < _LOWEST_LINKED for entry in entries)
    relocations_hidden = unlinked and not any(entry.unrelocated for entry in entries)
    for index, (entry, (text, target)) in enumerate(zip(entries, operands, strict=True)):
        in_force = thumb if entry.section in thumb_sections else directives
        start = starts.setdefault(entry.section, index)
        if entry.relocation:
            is_own = entry.relocation == entry.function and "<" in entry.rest
            target = start if is_own else None
        unrelocated = entry.unrelocated or (relocations_hidden and bool(_PLACEHOLDER.search(text)))
        line = AsmLine(entry.number, text, None, in_force, unrelocated=unrelocated)
        shown = one_line(entry.rest)
        statement = data_statement(line) if text.startswith(_DATA) else Statement(line, shown)
        statements.append(
            statement._replace(
                function=entry.function,
                labelled=entries[index - 1].section != entry.section,
                apart=entries[index - 1].section != entry.section,
                target=None if statement.data else target,
                delayed=syntax.has_delay_slot(shown.partition(" ")[0]),
                address=entry.address,
                samples=entry.samples,
            )
        )
    return statements


def _thumb_sections(entries: Sequence[_AddressedLine]) -> set[int]:
    """The sections of Thumb code, recognised by halfwords or by addresses not divisible by four."""
    return {entry.section for entry in entries if entry.halfwords or entry.address % 4}


def _destinations(
    entries: Sequence[_AddressedLine], syntax: LineSyntax
) -> Iterator[tuple[str, int | None]]:
    """Each line's text, with a label in place of ``1c <walk+0x1c>``, and its target's index."""
    indices = {(entry.section, entry.address): index for index, entry in enumerate(entries)}
    symbolized = {(entry.section, entry.label): index for index, entry in enumerate(entries)}
    for entry in entries:
        text, mnemonic = entry.rest, entry.rest.split(None, 1)[0]
        if found := _SYMBOLIZED.search(text):
            yield f"{text[: found.start()]}.{found[1]}", symbolized.get((entry.section, found[1]))
            continue
        found = _DESTINATION.fullmatch(text)
        target = indices.get((entry.section, int(found["address"], 16))) if found else None
        if not found or found["symbol"] is None:
            # llvm-objdump also names the address that it thinks a register holds.
            text = text.partition(" <")[0] if text.endswith(">") else text
            yield text, target if _BRANCH.fullmatch(mnemonic) or "jump" in text else None
        elif not re.fullmatch(syntax.branches, mnemonic):
            yield text[: found.end("address")], None
        else:
            # In an object file, a call to another function has the right name but a dummy address.
            name = _OFFSET.sub("", found["symbol"])
            is_internal = not name or entry.function in (name, None) or is_local(name)
            # Replace the target by `.L0` for a local label, or by `_L0` for a function. The decoder
            # needs that difference to tell a far jump from a call. With fixed names, branches that
            # differ only in their targets have the same text, and are decoded only once.
            label = ".L0" if is_internal and found["symbol"] != entry.function else "_L0"
            yield found["before"] + label, target if is_internal else None
