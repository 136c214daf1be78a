"""Reads the enums of a port's C, with the members that a ``.def`` file generates."""

import re
from functools import lru_cache
from typing import NamedTuple

from mddb.description.place import Place, SourceFile
from mddb.ingest.gcc.c.lowering import UNKNOWN, Lowering, converting
from mddb.ingest.gcc.c.rows import macro_rows, without_comments
from mddb.ingest.gcc.c.sources import CSources, expand_macro
from mddb.port_c.arithmetic import ANY_INTEGER
from mddb.port_c.values import Code

_ENUM = re.compile(
    r"enum(?<!\wenum)(?: class)?(?:[ \t]+(\w+))?(?:[ \t]*:[\w ]+)?\s*"
    r"\{((?:[^{}/]++|(?s:/\*.*?\*/)|//.*|/)*+)\}"
)
_DEFINE = re.compile(r"#\s*define\s+(\w+)\(([^()]*)\)((?:\\\n|[^\n])*+)")
_DIRECTIVE = re.compile(r'#\s*include\s+"([^"\n]+)"|#\s*(?:define|undef)\b(?:\\\n|[^\n])*+')
_MEMBER = re.compile(
    r"(?:\s|#[^\n]*)*+(\w+)\s*(?:=((?:[^,()#]|\([^#]*?\)(?![^,(]*\)))*+))?[^,]*+,?"
)


class _EnumMember(NamedTuple):
    """A member of a C enum. Its value is the C expression ``base``, if known, plus ``offset``."""

    name: str
    base: str | None
    offset: int
    place: Place
    file: SourceFile


class Enums:
    """The members of all the enums in a port's files."""

    def __init__(self, sources: CSources) -> None:
        self._sources = sources
        self._by_tag: dict[str, list[_EnumMember]] = {}
        self._by_name: dict[str, list[_EnumMember]] = {}
        for text, file in sources.texts():
            for enum in _ENUM.finditer(text):
                members = self._members(enum, file)
                self._by_tag.setdefault(enum[1], members)
                for each in members:
                    self._by_name.setdefault(each.name, []).append(each)

    def definition(self, name: str) -> Code | None:
        """The member's value, or just its name if the members before it cannot be counted."""
        found = self._by_name.get(name)
        if not found:
            return None
        _, base, offset, _, file = found[0]
        self._sources.files[file.path] = file
        if any((each.base, each.offset) != (base, offset) for each in found):
            return UNKNOWN
        if base is None:
            return ("enumerator", name)
        value = int(base) if base == "0" else Lowering(self._sources).expression(base)
        if type(value) is int:
            return value + offset
        return converting(ANY_INTEGER, ("+", value, offset) if offset else value)

    def in_order(self, tag: str) -> list[tuple[str, Place]]:
        """An enum's members; none unless their values are plainly 0, 1, 2 and so on."""
        members = self._by_tag.get(tag, [])
        if any(self.definition(x.name) != position for position, x in enumerate(members)):
            return []
        return [(each.name, each.place) for each in members]

    def _members(self, enum: re.Match[str], file: SourceFile) -> list[_EnumMember]:
        places: dict[str, Place] = {}

        def generated(directive: re.Match[str]) -> str:
            lines = "\n" * directive[0].count("\n")
            if directive[1] is None:
                return lines
            # The included file calls the macro that was defined just before the #include.
            included = enum.string.find(directive[0], enum.start())
            macro = _DEFINE.match(enum.string, enum.string.rfind("#define", 0, included))
            text, path = self._sources.read(directive[1]) or ("", "")
            called = set(re.findall(r"(?m)^(\w+) ?\(", without_comments(text)))
            if enum[2].count("#define") == 1 and macro:
                # Rows under the #ifdef of another macro are left out.
                called -= set(re.findall(r"(?m)^#ifdef (\w+)", text)) - {macro[1]}
            if not macro or called != {macro[1]}:
                return "#\n"
            body = without_comments(macro[3].replace("\\\n", " "))
            items = []
            for cells, place in macro_rows(text, path, macro[1]):
                items.append(expand_macro(body, re.findall(r"\w+", macro[2]), cells))
                places[items[-1].partition("=")[0].strip(", \t")] = place
            return "".join(items).replace("\n", " ")

        body = _DIRECTIVE.sub(generated, without_comments(enum[2]))
        line, position = enum.string.count("\n", 0, enum.start(2)), 0
        base, offset = (None if "#" in body else "0"), -1
        members = []
        for member in _MEMBER.finditer(body):
            line += body.count("\n", position, member.start(1))
            position, offset = member.start(1), offset + 1
            if member[2] and "#" not in body:
                base, offset = member[2].strip(), 0
            place = places.get(member[1]) or Place(file.path, line)
            members.append(_EnumMember(member[1], base, offset, place, file))
        return members


@lru_cache(maxsize=1)
def enums_of(sources: CSources) -> Enums:
    return Enums(sources)
