"""Finds a function, macro, variable or type in a port's C files, and parses only that definition.

A port has megabytes of C. GCC's style starts every definition in the first column, so a regexp can
index a file, and tree-sitter parses only the few definitions that are needed.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Literal, cast, get_args

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from mddb.description.place import Place, SourceFile
from mddb.errors import InputError
from mddb.ingest.gcc.c.rows import without_comments
from mddb.ingest.text import read_text
from mddb.relations import preorder

Kind = Literal["function", "macro", "variable", "enum", "struct"]
_KINDS = get_args(Kind)

_SUFFIXES = (".cc", ".c", ".h")
# The files that define GCC's generic bypass guards, such as store_data_bypass_p.
_GENERIC_FILES = ("recog.cc", "recog.c")

# Matches the start of a C definition. The defined name is captured in a group named after its
# `Kind`. The regexp begins with a literal newline, which is quicker to search for than "^".
_DEFINITION = re.compile(
    r"""\n(?=[A-Za-z_\#])(?:
        \#[ \t]*define[ \t]+(?P<macro>\w+)
      | (?:typedef[ ])?enum[ \t]+(?:class[ ])?(?P<enum>\w+)(?=[\s\w:]{0,80}\{)
      | (?:typedef[ ])?struct[ \t]+(?P<struct>\w+)(?=(?:[ ]?:[\w ]{1,80})?\s*\{)
      | (?:[\w \t*&:<>]{0,120}[ \t*&:]|static[ ]const[\w ]{1,80}\n[ ]+)?
        (?: (?P<function>\w++)(?=\s*\([^;{}\#]{0,1000}\{)
          | (?P<variable>\w++)(?=\s*(?:\[[^\]\n]{0,80}\]\s*){0,4}=) ))""",
    re.VERBOSE,
)
_MACRO = re.compile(
    r"#[ \t]*define[ \t]+\w+(?:\((?P<parameters>[^()]*)\))?"
    r"(?P<body>(?:/\*.*?(?:\*/|\Z)|\\\n|[^\n])*+)",
    re.DOTALL,
)
_MACRO_TOKEN = re.compile(r'"(?:\\.|[^"\\])*+"|(?P<paste>\s*##\s*)|(?P<quote>#\s*)?(?P<name>\w+)')
_BRACE_OR_END = re.compile(
    r"""[{};]|/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'""", re.DOTALL
)
# Matches a function's return type, on the lines above its name.
_TYPE_LINES = re.compile(r"(?:^[A-Za-z_][\w \t*&:<>,]*\n){0,2}\Z", re.MULTILINE)
_LONGEST_COMMENT = 4000
_MACRO_USE = re.compile(r'/\*.*?\*/|"(?:[^"\\]|\\.)*"|\b([A-Z_]\w*)(?:\s*\(([^()]*)\))?', re.DOTALL)
_MAX_MACRO_DEPTH = 4
_MAX_TABLE_TEXT = 200_000
_PARAMETERS = re.compile(r"\s*\(([^;{}]*)\{")


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cpp.language()))


def parse(text: str) -> Node:
    """The parse tree of some C++. Text that does not parse becomes ERROR nodes."""
    return _parser().parse(text.encode()).root_node


def parse_body(statements: str) -> Node:
    """The parse tree of some statements, such as an output template's, as a compound statement."""
    unit = parse(f"void f () {{{statements}\n}}")
    return first_of_type(unit, "compound_statement") or unit


def parse_expression(text: str) -> Node | None:
    """The node of a C expression; None unless the text is exactly one expression."""
    body = parse_body(f"return ({text}\n);")
    statements = children(body)
    if body.has_error or len(statements) != 1:
        return None
    (bracketed,) = children(statements[0])
    return children(bracketed)[0] if bracketed.type == "parenthesized_expression" else None


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def children(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"]


def walk(node: Node) -> Iterator[Node]:
    """The node and all the named nodes in it, in the order of the text."""
    return preorder([node], attrgetter("named_children"))


@dataclass(frozen=True)
class CDefinition:
    """A definition in a C file.

    ``place``: the line of its name.
    ``comment``: the comment directly above it.
    ``first_line``: the line on which ``text`` starts, which may be above the name.
    """

    name: str
    kind: Kind
    place: Place
    text: str
    comment: str | None
    first_line: int

    def place_of(self, line: int) -> Place:
        """The file and line number of a line of ``text``. ``line`` is 0 for the first line."""
        return Place(self.place.path, self.first_line + line)

    @cached_property
    def parameters(self) -> list[str] | None:
        """The parameter names of a function-like macro; else None."""
        macro = _MACRO.match(self.text)
        listed = macro["parameters"] if macro else None
        return None if listed is None else re.findall(r"\w+", listed)

    @cached_property
    def replacement(self) -> str:
        """A macro's replacement text, without comments; "" for any other definition."""
        macro = _MACRO.match(self.text)
        return without_comments(macro["body"].replace("\\\n", " ")).strip() if macro else ""

    def expansion(self, arguments: Iterable[str]) -> str:
        """The macro's replacement text with these arguments substituted."""
        return expand_macro(self.replacement, self.parameters or (), arguments)


def expand_macro(replacement: str, parameters: Iterable[str], arguments: Iterable[str]) -> str:
    """The replacement text with the arguments substituted, and ``#`` and ``##`` applied."""
    given = dict(zip(parameters, arguments, strict=False))

    def substituted(token: re.Match[str]) -> str:
        if token["name"] not in given:
            return "" if token["paste"] else token[0]
        argument = given[token["name"]]
        return f'"{argument}"' if token["quote"] else argument

    return _MACRO_TOKEN.sub(substituted, replacement)


def first_of_type(node: Node, kind: str) -> Node | None:
    return next((each for each in walk(node) if each.type == kind), None)


def operator_of(node: Node | None) -> str:
    """The operator of an expression, such as ``&&``; "" if it has no operator."""
    operator = node and node.child_by_field_name("operator")
    return operator.type if operator else ""


def line_of(node: Node) -> int:
    """The node's line in the parsed text, counted from 0."""
    return node.start_point[0]


def declared_name(declaration: Node) -> str:
    """The name that a declaration or declarator introduces; "" if it has none."""
    inner = declaration.child_by_field_name("declarator") or declaration
    names = (n for n in walk(inner) if n.type in ("identifier", "field_identifier"))
    return text_of(next(names, None))


class _CFile:
    """The text of a C file, from which definitions are extracted on demand."""

    def __init__(self, text: str, record: SourceFile) -> None:
        self.record = record
        self.text = "\n" + text  # so the newlines before an offset give its line number

    def definition(self, name: str, kind: Kind, match: re.Match[str]) -> CDefinition:
        text, start = self.text, match.start() + 1
        place = Place(self.record.path, text.count("\n", 0, start))
        if kind == "macro":
            macro = _MACRO.match(text, start)
            end = macro.end() if macro else start
        else:
            end = self._end(start, "}" if kind == "function" else ";")
            if match.start(kind) == start:
                head = _TYPE_LINES.search(text, max(0, start - 200), start)
                start = head.start() if head else start
        first_line = place.line - text.count("\n", start, match.start() + 1)
        return CDefinition(name, kind, place, text[start:end], self._comment(start), first_line)

    def _end(self, start: int, last: str) -> int:
        depth = 0
        for token in _BRACE_OR_END.finditer(self.text, start):
            if token[0] == "{":
                depth += 1
            elif token[0] == "}":
                depth -= 1
            # A } in column one ends the definition, even if #if branches unbalance the braces.
            if token[0] == "}" == last and self.text[token.start() - 1] == "\n":
                depth = 0
            if token[0] == last and depth <= 0:
                return token.end()
        return len(self.text)

    def _comment(self, start: int) -> str | None:
        above = self.text[max(0, start - _LONGEST_COMMENT) : start].rstrip()
        opening = above.rfind("\n/*")
        if opening < 0 or above.find("*/", opening) != len(above) - 2:
            return None
        return "\n".join(line.strip() for line in above[opening + 3 : -2].strip().splitlines())


@dataclass
class _IndexEntry:
    """A definition that is located but not yet extracted. ``rank`` is its file's search order."""

    rank: int
    file: _CFile
    kind: Kind
    match: re.Match[str]

    @cached_property
    def definition(self) -> CDefinition:
        return self.file.definition(self.match[self.kind], self.kind, self.match)


class CSources:
    """A port's C files, read lazily. ``main`` is the port's main ``.md`` file.

    Two attributes record the files that the description depends on, relative to ``root``:
    ``files``: the files in which something was found.
    ``absent``: the files that were requested by name but do not exist.
    """

    def __init__(self, main: Path, root: Path, md_files: Iterable[Path] = ()) -> None:
        self.main = main.absolute()
        self.files: dict[str, SourceFile] = {}
        self.absent: dict[str, None] = {}
        self._root = root
        self._md_files = list(md_files)
        self._index: dict[str, list[_IndexEntry]] = {}
        self._indexed = 0
        self.macro = cache(self._macro)
        self._file = cache(self._read_file)

    def find(self, name: str, *kinds: Kind, own: bool = False) -> CDefinition | None:
        """The first definition in search order that has one of these kinds (by default, any)."""
        return next(self.find_all(name, *kinds, own=own), None)

    def find_all(self, name: str, *kinds: Kind, own: bool = False) -> Iterator[CDefinition]:
        """Every definition of a name, with overloads and ``#if`` branches.

        ``own`` limits the search to the port's folder.
        """
        found = self._index.setdefault(name, [])
        enough = len(self._own_locations if own else self._locations)
        for position in count():
            while position == len(found) and self._indexed < enough:
                self._index_next_file()
            if position == len(found) or found[position].rank >= enough:
                return
            if (entry := found[position]).kind in (kinds or _KINDS):
                self.files[entry.file.record.path] = entry.file.record
                yield entry.definition

    def references(self, name: str) -> set[int]:
        """The indexes of a function's parameters that are non-const references."""
        while not self._index.get(name) and self._indexed < len(self._locations):
            self._index_next_file()
        entries = (each for each in self._index.get(name, ()) if each.kind == "function")
        lists = filter(None, (_PARAMETERS.match(x.file.text, x.match.end()) for x in entries))
        return {
            position
            for listed in lists
            for position, parameter in enumerate(without_comments(listed[1]).split(","))
            if "&" in parameter and "const" not in parameter.rpartition("*")[2]
        }

    def texts(self) -> Iterator[tuple[str, SourceFile]]:
        """The text and record of each C file that is searched. Each text has a newline prefixed."""
        return ((x.text, x.record) for x in map(self._file, self._locations) if x)

    def read(self, name: str) -> tuple[str, str] | None:
        """The text and path of a file, such as a ``.def``, named relative to the port's folder."""
        location = Path(os.path.normpath(self.main.parent / name))
        file = self._file(location)
        if file is None:
            if not os.path.isfile(location):
                self.absent[self.path_of(location)] = None
            return None
        self.files[file.record.path] = file.record
        return file.text[1:], file.record.path

    def _macro(self, name: str) -> CDefinition | None:
        """The macro with this name; None if it is undefined or has conflicting definitions."""
        found = [*self.find_all(name, "macro", own=True)] or [*self.find_all(name, "macro")]
        return found[0] if len({each.replacement for each in found}) == 1 else None

    def with_macros_expanded(
        self, table: str, is_wanted: Callable[[str], object], depth: int = 0
    ) -> str:
        """A table's text, expanding each macro whose replacement text satisfies ``is_wanted``.

        A macro that expands to rows or to several cells must be expanded before the table is
        parsed.
        """

        def replacement(use: re.Match[str]) -> str:
            macro = self.find(use[1], "macro", own=True) if use[1] else None
            if macro is None or not is_wanted(macro.replacement):
                return use[0]
            text = macro.expansion(each.strip() for each in (use[2] or "").split(","))
            text = self.with_macros_expanded(text.replace("\n", " "), is_wanted, depth + 1)
            return text + "\n" * use[0].count("\n")

        if depth > _MAX_MACRO_DEPTH or len(table) > _MAX_TABLE_TEXT >> 2 * depth:
            return table
        return _MACRO_USE.sub(replacement, table)

    def search(
        self, pattern: str, *suffixes: str, also: Place | None = None
    ) -> Iterator[tuple[re.Match[str], Place]]:
        """The matches of a regexp in the port's own files that have these suffixes.

        The file that contains the place ``also`` is searched too, even if it is another port's.
        """
        options = sorted(self.main.parent.glob("*.opt"))
        others = [x for x in self._locations if self.path_of(x) == also.path] if also else []
        for location in dict.fromkeys((*self._own_locations, *options, *others)):
            if location.suffix in suffixes and (file := self._file(location)):
                for match in re.finditer(pattern, file.text):
                    self.files[file.record.path] = file.record
                    yield match, Place(file.record.path, file.text.count("\n", 0, match.end()))

    def hook(self, name: str) -> CDefinition | None:
        """The function that implements a target hook, such as ``TARGET_SCHED_REORDER``."""
        macro = self.find(name, "macro", own=True)
        function = re.match(r"[A-Za-z_]\w*", macro.replacement) if macro else None
        return self.find(function[0], "function", "macro") if function else None

    @property
    def hook_table(self) -> CDefinition | None:
        """The definition of the port's ``targetm``; None if the port's main C file is missing."""
        return self.find("targetm", "variable", own=True)

    @cached_property
    def included_folders(self) -> list[Path]:
        """The folders of other ports whose ``.md`` files this port includes (arm, for aarch64)."""
        folder = self.main.parent
        beside = {Path(os.path.abspath(file)).parent for file in self._md_files}
        # Leave out the gcc folder itself, where common.md lies.
        return sorted(beside - {folder, folder.parent.parent})

    def path_of(self, location: Path) -> str:
        return Path(os.path.relpath(location, self._root)).as_posix()

    def _index_next_file(self) -> None:
        rank = self._indexed
        self._indexed += 1
        if file := self._file(self._locations[rank]):
            for match in _DEFINITION.finditer(file.text):
                kind = cast(Kind, match.lastgroup)
                self._index.setdefault(match[kind], []).append(_IndexEntry(rank, file, kind, match))

    def _read_file(self, location: Path) -> _CFile | None:
        if os.path.isfile(location):
            with suppress(InputError):  # an unreadable C file is treated as missing
                return _CFile(*read_text(location, self.path_of(location)))
        return None

    @cached_property
    def _own_locations(self) -> list[Path]:
        folder = self.main.parent
        inner = sorted(folder.glob("*/*.h")) if folder.parent.name == "config" else []
        # Include the .def files of tuning and fusion flags, which may define macros for flag sets.
        flags = sorted(x for x in folder.glob("*.def") if re.search("fusion|tuning", x.name))
        return [*c_files(folder), *inner, *flags]

    @cached_property
    def _locations(self) -> list[Path]:
        """The C files in search order: this port's, those of the ports it includes, then GCC's."""
        folder = self.main.parent
        compiler = folder.parent.parent
        locations = [file for other in self.included_folders for file in c_files(other)]
        if folder.parent.name == "config":
            locations += c_files(compiler / "common/config" / folder.name)
            locations += (compiler / name for name in _GENERIC_FILES)
        return self._own_locations + locations


def c_files(folder: Path) -> list[Path]:
    """A folder's C files, without intrinsics headers. Files named after the folder come first."""
    found = (file for suffix in _SUFFIXES for file in sorted(folder.glob(f"*{suffix}")))
    files = (file for file in found if not re.fullmatch(r"\w*intrin\w*\.h|arm_\w+\.h", file.name))
    return sorted(files, key=lambda file: file.stem != folder.name)
