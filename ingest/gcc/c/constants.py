"""Reads the constants of a port's C: enum members, and constant arrays and structs.

Values are returned as `Code`, the nested tuples that `lowering.py` produces.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from mddb.description.place import Place, SourceFile
from mddb.ingest.gcc.c.lowering import (
    UNKNOWN,
    Lowering,
    converting,
    is_constant,
    respelled,
    type_named,
)
from mddb.ingest.gcc.c.rows import macro_rows, without_comments
from mddb.ingest.gcc.c.sources import (
    CDefinition,
    CSources,
    children,
    declared_name,
    expand_macro,
    first_of_type,
    line_of,
    parse,
    text_of,
    walk,
)
from mddb.port_c.arithmetic import ANY_INTEGER, ANY_TYPE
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
    """An enum member with the value ``base + offset``. ``base`` is C text, or None if unknown."""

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
        """The code for an enum member's value; None if no enum has this member.

        If the member's number is unknown, the code is the symbolic ``("enumerator", name)``.
        """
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
        """An enum's members, if their values are known to be 0, 1, 2 and so on; else empty."""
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
                # Ignore calls of other macros that the file guards with #ifdef.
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


_LONGEST_TYPEDEF_CHAIN = 3


class _Member(NamedTuple):
    """A struct member or a variable. A base class is a member whose ``name`` is empty."""

    name: str
    type: str
    dimensions: int = 0
    default: str | None = None


def lower_constant(variable: CDefinition, sources: CSources, as_initialised: bool) -> Code:
    """The code for a variable's value, or `UNKNOWN` if the variable may change.

    With ``as_initialised``, a struct counts as a constant even without ``const``.
    """
    head, _, initialiser = without_comments(variable.text).partition("=")
    is_list = initialiser.lstrip().startswith("{")
    if "[" in head:
        never_changes = is_list and not is_constant(head) and _is_only_read(variable, head, sources)
    else:
        never_changes = is_list and as_initialised
    if not (never_changes or is_constant(head)):
        return UNKNOWN
    text = sources.with_macros_expanded(f"{head}={initialiser}", _is_several_values)
    declarator = first_of_type(parse(respelled(text)), "init_declarator")
    value = declarator and declarator.child_by_field_name("value")
    if value is None:
        return UNKNOWN
    kind = respelled(head.rpartition(variable.name)[0])
    try:
        return _Constant(variable, sources).value(_Member("", kind, head.count("[")), value)
    except RecursionError:
        return UNKNOWN


def _is_only_read(array: CDefinition, head: str, sources: CSources) -> bool:
    """Whether an array is static, and used only in ``ARRAY_SIZE`` or after ``==`` or ``!=``."""
    if not head.lstrip().startswith("static"):
        return False
    name = rf"{array.name}(?<!\w{array.name})\b"
    uses = sources.search(name, ".cc", ".c", ".h", also=array.place)
    before = (use.string[max(use.start() - 12, 0) : use.start()] for use, _ in uses)
    return sum(not text.endswith(("ARRAY_SIZE (", "== ", "!= ")) for text in before) == 1


@cache
def _is_several_values(text: str) -> bool:
    while (outside := re.sub(r'\([^()]*\)|"[^"]*"', "", text)) != text:
        text = outside
    return "," in text or "{" in text


class _Constant:
    """Lowers the initialiser of one variable, pairing the values of a struct with its members."""

    def __init__(self, variable: CDefinition, sources: CSources) -> None:
        self._variable = variable
        self._sources = sources
        self._lowering = Lowering(sources)

    def value(self, member: _Member, node: Node) -> Code:
        members = _members_of(member.type, self._sources)
        if members is None:
            return converting(type_named(member.type), self._lowering.lower(node))
        if node.type != "initializer_list":
            return UNKNOWN if member.dimensions else self._lowering.lower(node)
        if member.dimensions:
            element = member._replace(dimensions=member.dimensions - 1)
            items = children(node)
            braced = all(each.type == "initializer_list" for each in items)
            return ("list", *(self.value(element, x) for x in items)) if braced else UNKNOWN
        name, place = self._variable.name, self._variable.place_of(0)
        return ("struct", name, place.path, place.line, *self._fields(members, node))

    def _fields(self, members: list[_Member], listed: Node) -> Iterator[Code]:
        """A ``field`` tuple for each member, until a value cannot be paired with its member."""
        pending = list(members)
        for node in children(listed):
            if designator := text_of(node.child_by_field_name("designator")):
                names = [f".{each.name}" for each in members]
                pending = members[names.index(designator) :] if designator in names else []
                node = node.child_by_field_name("value") or node
            if not pending or node.has_error or node.type.startswith("preproc"):
                return
            member, is_list = pending.pop(0), node.type == "initializer_list"
            is_aggregate = member.dimensions or _members_of(member.type, self._sources) is not None
            # Stop at an array or struct whose braces are omitted, since it may take several values.
            if is_aggregate and not (is_list or self._is_variable(node)):
                return
            code = self.value(member, node)
            if member.name:
                text = "" if is_list and _has_structs(code) else " ".join(text_of(node).split())
                yield ("field", member.name, code, line_of(node), text)
            elif code[0] == "struct":
                yield from code[4:]
        for member in pending:
            if member.default:
                code = self._lowering.expression(member.default)
                code = converting(type_named(member.type), code)
                yield ("field", member.name, code, listed.end_point[0], member.default)

    def _is_variable(self, node: Node) -> bool:
        return node.type == "identifier" and bool(self._sources.find(text_of(node), "variable"))


def _has_structs(code: Code) -> bool:
    return type(code) is tuple and (code[0] == "struct" or any(map(_has_structs, code[1:2])))


@lru_cache(maxsize=256)
def _members_of(kind: str, sources: CSources) -> list[_Member] | None:
    """The members of a struct type, in initialiser order; None if the type is not a struct."""
    if "{" in kind:
        return _members(kind + ";") if "struct" in kind.partition("{")[0] else None
    if type_named(kind) != ANY_TYPE or not kind.strip():
        return None
    name = re.findall(r"\w+", re.sub(r"\bconst\b", "", kind))[-1]
    for _ in range(_LONGEST_TYPEDEF_CHAIN):
        if struct := sources.find(name, "struct"):
            return _members(struct.text)
        alias = rf"\n(?:typedef (?:struct )?(\w+) {name}|using {name} =\s(\w+));"
        found = next(sources.search(alias, ".h"), None)
        if found is None:
            break
        name = found[0][1] or found[0][2]
    return [] if "struct" in kind.split() else None


def _members(struct: str) -> list[_Member]:
    """A struct's data members, up to the first preprocessor line outside an enum."""
    text = re.sub(r"(enum[\w ]*\s*\{)[^{}]*", r"\1", without_comments(respelled(struct)))
    text, directive, _ = text.partition("#")
    unit = parse(text.rpartition(";")[0] + ";};" if directive else text)
    body = first_of_type(unit, "field_declaration_list")
    base = re.match(r"[\w ]*:(?: public)? (\w+)", text)
    members = [_Member("", base[1])] if base else []
    for node in children(body) if body else ():
        if node.has_error:
            break
        if node.type != "field_declaration" or text_of(node).startswith("static"):
            continue
        kind = text_of(node.child_by_field_name("type"))
        default = text_of(node.child_by_field_name("default_value")) or None
        for declarator in node.children_by_field_name("declarator"):
            shapes = [each.type for each in walk(declarator)]
            if "function_declarator" not in shapes or "parenthesized_declarator" in shapes:
                written = "void *" if any(x.startswith("pointer") for x in shapes) else kind
                dimensions = shapes.count("array_declarator")
                members.append(_Member(declared_name(declarator), written, dimensions, default))
    return _in_constructor_order(members, base[1] if base else "", unit)


def _in_constructor_order(members: list[_Member], base: str, unit: Node) -> list[_Member]:
    """The members in the order of the constructor's parameters, if there is a constructor.

    The result is empty unless the constructor copies each parameter directly to a member.
    """
    copies = first_of_type(unit, "field_initializer_list")
    listed = copies and copies.parent and first_of_type(copies.parent, "parameter_list")
    if not listed:
        return members
    by_name = {each.name or base: each for each in members}
    copied = {x: by_name.get(name) for name, x in re.findall(r"(\w+) ?\((\w+)\)", text_of(copies))}
    ordered = [copied.get(declared_name(each)) for each in children(listed)]
    return [] if None in ordered else [each for each in ordered if each]
