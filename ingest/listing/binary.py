"""Disassembles an object file, library or executable with objdump, a few functions at a time."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mddb.errors import InputError, QueryError, ToolError
from mddb.ingest.listing.disassembly import FILE_FORMAT, HEADING, is_local
from mddb.ingest.listing.labels import functions_called
from mddb.ingest.text import decoding
from mddb.names import near
from mddb.programs import installed

# The magic numbers of ELF, archives, Mach-O, universal binaries, PE, and COFF for x86-64 and
# AArch64. Thin archives are left out, since they hold only the names of other files.
MAGIC = (
    b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe",
    b"MZ\x90\0", b"MZx\0", b"d\x86", b"d\xaa",
)  # fmt: skip
# A part ends at the first function boundary after this many lines.
PART_LINES = 10_000
# Without symbols, a whole program is one function. It is cut into pieces of this many lines.
LONGEST_FUNCTION = 100_000

_HOST = re.compile(r"objdump(?:\.exe)?")
_CROSS = re.compile(r"(?!llvm-)(?:[\w.-]+-|g)objdump(?:\.exe)?")
_LLVM = re.compile(r"llvm-objdump(?:-[0-9.]+)?(?:\.exe)?")
_DEFAULT_VERSION = re.compile(r"@@[\w.]+")
# A defined ELF symbol in objdump's table. A dynamic symbol has a version before its name.
_ELF_SYMBOL = re.compile(
    r"(?P<address>[0-9a-f]{8,16}) (?P<flags>.{6}[F ]|.{4}i..)"
    r" (?P<section>[^*\s]+)\t(?P<size>[0-9a-f]+)"
    r"(?: +(?:Base|\(?[A-Z][\w.]*[\d_][\w.]*\)?)(?= ))? +(?:\.[a-z]+ |0x\w\w )?(?P<name>.+)"
)


class Part(NamedTuple):
    """A piece of objdump's output.

    number  the line number of the first of the ``lines``
    ends    maps each exported function's start address to its end address. Any code between that
            end and the next symbol belongs to a stripped function.
    """

    lines: list[str]
    number: int
    file_format: str
    notes: list[str]
    ends: Mapping[int, int] = {}


class _Symbol(NamedTuple):
    """A symbol of a binary.

    ``member`` is objdump's "file format" line for the symbol's object file. It tells the members of
    an archive apart.
    """

    name: str
    member: str
    section: str
    address: int
    size: int
    indirect: bool


def is_binary(file: str | Path) -> bool:
    """Whether the file is a binary. A pipe is not examined, since that would consume it."""
    try:
        if not Path(file).is_file():
            return False
        with Path(file).open("rb") as stream:
            return stream.read(8).startswith(MAGIC)
    except OSError:
        return False


class Binary:
    """A binary file, and the objdump that can disassemble it."""

    def __init__(self, file: str | Path) -> None:
        self._path = str(file)
        self._command = self._objdump()

    def parts(self, function: str | None) -> Iterator[Part]:
        if function is None:
            ends = {x.address: x.address + x.size for x in self._symbols("-T") if x.size}
            for part in _in_parts(self._disassembly(), self._path):
                yield part._replace(ends=ends)
        elif symbols := self._symbols_named(function):
            yield from _in_parts(
                self._functions(symbols), self._path, self._indirect_warnings(symbols)
            )
        else:
            yield from _in_parts(self._by_heading(function), self._path)

    def _objdump(self) -> list[str]:
        """The first objdump that knows the architecture: the host's, a cross one, then LLVM's."""
        gnu = installed(_HOST) + installed(_CROSS)
        commands = [[program, "--dwarf=no-follow-links"] for program in gnu]
        # Lastly, retry the host's objdump without --dwarf. On macOS it is LLVM's, which lacks that.
        commands += [[program] for program in (*installed(_LLVM), *gnu[:1])]
        problem = f"{self._path}: is a binary, and no objdump is on PATH"
        for command in commands:
            try:
                list(self._output([*command, "-d", "--stop-address=1"]))
            except InputError as error:
                problem = str(error)
            else:
                return command
        raise ToolError(f"{problem}; install LLVM, or binutils for the file's architecture")

    def _disassembly(self, *options: str) -> Iterator[str]:
        lines = self._output([*self._command, "-d", "-r", *options])
        return (_DEFAULT_VERSION.sub("", line) if "@@" in line else line for line in lines)

    def _symbols_named(self, function: str) -> list[_Symbol]:
        """The symbols of the function with this name. Empty if the format gives no sizes."""
        names: dict[str, None] = {}
        for options in (("-t", "-T"), ("-t", "-T", "-C")):
            symbols = list(self._symbols(*options))
            names.update((symbol.name, None) for symbol in symbols)
            if chosen := functions_called(function, {symbol.name for symbol in symbols}):
                places = {each[1:4]: each for each in symbols if each.name in chosen}
                return sorted(places.values(), key=lambda symbol: symbol[1:4])
        if names:
            raise QueryError(f"{self._path} has no function {function}{near(function, names)}")
        return []

    def _symbols(self, *options: str) -> Iterator[_Symbol]:
        member = ""
        # Ignore objdump's exit status. If a file has no dynamic symbols, objdump prints the other
        # symbols and then fails.
        for line in self._output([*self._command, *options], may_fail=True):
            if FILE_FORMAT.search(line):
                member = line
            elif (found := _ELF_SYMBOL.fullmatch(line)) and "d" not in found["flags"]:
                address, size = int(found["address"], 16), int(found["size"], 16)
                indirect = "i" in found["flags"]
                if not is_local(found["name"]):
                    yield _Symbol(found["name"], member, found["section"], address, size, indirect)

    def _indirect_warnings(self, symbols: Iterable[_Symbol]) -> list[str]:
        return [
            f"warning: {symbol.name} is an indirect function; this code only chooses which one runs"
            for symbol in symbols
            if symbol.indirect
        ]

    def _functions(self, symbols: Iterable[_Symbol]) -> Iterator[str]:
        """The disassembly of the symbols.

        Each is selected by address, since objdump shows only one name for a function with aliases.
        """
        for name, member, section, address, size, _ in symbols:
            options = [f"--section={section}", f"--start-address={address}"]
            if size:
                options.append(f"--stop-address={address + size}")
            lines, current = [], ""
            for line in self._disassembly(*options):
                current = line if FILE_FORMAT.search(line) else current
                if current == member:
                    lines.append(line)
            yield from _as_one_function(lines, name)

    def _by_heading(self, function: str) -> Iterator[str]:
        names, wanted = [], False
        for line in self._disassembly():
            if (heading := HEADING.match(line)) and not is_local(heading["name"]):
                names.append(heading["name"])
                wanted = bool(functions_called(function, names[-1:]))
            if wanted or FILE_FORMAT.search(line):
                yield line
        if not functions_called(function, names):
            raise QueryError(f"{self._path} has no function {function}{near(function, names)}")

    def _output(self, command: Sequence[str], may_fail: bool = False) -> Iterator[str]:
        """The output lines of a command run on the file. debuginfod downloads are disabled."""
        name = os.path.basename(command[0])
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    [*command, os.path.abspath(self._path)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env={**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": ""},
                )
            except OSError as error:
                raise ToolError(f"cannot run {name}: {error.strerror}") from None
            with process:
                assert process.stdout
                yield from (line.rstrip("\n") for line in decoding(process.stdout))
            if process.returncode and not may_fail:
                errors.seek(0)
                reason = decoding(errors).readline().strip().rpartition(": ")[2]
                reason = reason or f"it ended with status {process.returncode}"
                raise InputError(self._path, None, f"{name} cannot read it: {reason}")


def _as_one_function(lines: Sequence[str], name: str) -> Iterator[str]:
    """The lines as one function, with the other symbols in them renamed to ``name``."""
    labels = [found["name"] for found in map(HEADING.match, lines) if found]
    inner = re.compile(rf"<(?:{'|'.join(map(re.escape, labels))})(\+0x\w+)?>")
    headed = False
    for line in lines:
        is_heading = HEADING.match(line)
        if not (is_heading and headed):
            yield inner.sub(lambda found: f"<{name}{found[1] or ''}>", line)
        headed = headed or bool(is_heading)


def _in_parts(lines: Iterable[str], path: str, notes: Sequence[str] = ()) -> Iterator[Part]:
    part, heading = Part([], 1, "", list(notes)), ""
    for number, line in enumerate(lines, 1):
        found = HEADING.match(line)
        if begins := bool(found and not is_local(found["name"])):
            heading = line
        if (begins and len(part.lines) > PART_LINES) or len(part.lines) > LONGEST_FUNCTION:
            yield part
            part = Part([], number, part.file_format, [])
            if not begins:
                cut = f"warning: {path} has so few symbols that a loop across a cut may be missing"
                part = Part([heading], number - 1, part.file_format, [cut])
        if not part.file_format and (found := FILE_FORMAT.search(line)):
            part = part._replace(file_format=found[1])
        part.lines.append(line)
    if not heading:
        raise InputError(path, None, "holds no instructions")
    yield part
