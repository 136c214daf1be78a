"""Converts insns, expanders, splits and peepholes to one record type, `Definition`.

Also converts the compact ``{@ ...}`` syntax to the classic syntax, and sets the ``mnemonic``
attribute. A *setting* is an element of an insn's attribute vector, such as a ``set_attr``.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mddb.description.instructions import PatternKind
from mddb.description.place import Place
from mddb.description.rtx import Rtx, Vector, as_one, map_children
from mddb.errors import InputError
from mddb.ingest.gcc.directive import Directive, comma_list, join_conditions, template_lines
from mddb.ingest.gcc.outline import constraint_of, with_constraint


class Definition(NamedTuple):
    """An insn, expander, split or peephole.

    A field is None if this kind of form lacks it, or if the form's text ends before it.
    """

    kind: PatternKind
    name: str | None
    place: Place
    pattern: Vector | None
    condition: str | None
    template: str | None = None
    replacement: Vector | None = None
    settings: Vector = ()
    split: "Definition | None" = None
    truncated: bool = False

    @property
    def size(self) -> int:
        """The rough size, in characters, of the condition, template and attribute values."""
        values = (len(setting.args[-1]) for setting in self.settings if setting.code in _LISTS)
        return len(self.condition or "") + len(self.template or "") + sum(values)


_LISTS = ("set_attr", "set_attr_alternative")

PATTERN_FORMS = frozenset(
    {
        "define_insn",
        "define_insn_and_split",
        "define_insn_and_rewrite",
        "define_expand",
        "define_split",
        "define_peephole",
        "define_peephole2",
    }
)


def definition_of(form: Directive) -> Definition:
    code, args, place = form.rtx.code, form.rtx.args, form.place
    if code == "define_peephole":
        return Definition("define_peephole", None, place, args[0], args[1], args[2])
    if code in ("define_split", "define_peephole2"):
        kind: PatternKind = "define_split" if code == "define_split" else "define_peephole2"
        return Definition(kind, None, place, args[0], args[1], replacement=args[2])
    name, settings = args[0].removeprefix("@"), args[-1] or ()
    if code == "define_expand":
        return Definition("define_expand", name or None, place, args[1], args[2], settings=settings)
    name = name or f"*{place.file_name}:{form.place_of_arg(0).line}"
    split = None if code == "define_insn" else _split_of(form)
    pattern, condition, template = args[1:4]
    return Definition(
        "define_insn",
        name,
        place,
        pattern,
        condition,
        template,
        None,
        settings,
        split,
        form.truncated,
    )


def setting_name(setting: Rtx) -> str | None:
    """The name of the attribute that a setting sets; None if the RTL is not a setting."""
    if setting.code in _LISTS:
        return str(setting.args[0])
    if setting.code == "set" and setting.args[0].code == "attr":
        return str(setting.args[0].args[0])
    return None


def plain_value(setting: Rtx) -> str | None:
    """The constant value of a setting, such as ``alu`` or ``alu,load``; None if it is computed."""
    if setting.code == "set_attr":
        return str(setting.args[1])
    values = setting.args[1] if setting.code == "set_attr_alternative" else setting.args[1:]
    if all(value.code == "const_string" for value in values):
        return ",".join(value.args[0] for value in values)
    return None


def _split_of(form: Directive) -> Definition:
    _, pattern, insn_condition, _, condition, replacement, *_ = form.rtx.args
    if condition and condition.startswith("&&"):
        condition = join_conditions(insn_condition, condition[2:].lstrip())
    if form.rtx.code == "define_insn_and_rewrite":
        replacement = pattern and (_with_dups(as_one(pattern)),)
    return Definition("define_split", None, form.place, pattern, condition, None, replacement)


def _with_dups(node: Rtx) -> Rtx:
    if node.code == "match_operand":
        return Rtx("match_dup", None, node.args[:1], node.line)
    if node.code == "match_operator":
        node = Rtx("match_op_dup", None, (node.args[0], node.args[2]), node.line)
    return map_children(node, _with_dups)


_GAP = r"(?:\s++|//[^\n]*+|/\*.*?\*/)*+"
_ROW = re.compile(
    rf"{_GAP}(?:\[(?P<cells>[^\]]*+)\](?P<asm>[^\n]*+)|(?P<stray>.)|\Z)", re.DOTALL | re.ASCII
)
_HEADER_OPERAND = re.compile(r"([^0-9]*)([0-9]{1,4})")


class _Row(NamedTuple):
    place: Place
    sections: list[str]
    asm: str


def is_compact(insn: Definition) -> bool:
    return insn.template is not None and insn.template.startswith("{@")


def from_compact(insn: Definition, template_place: Place) -> Definition:
    """The insn in the classic syntax, as gensupport.cc converts a ``{@ ...}`` template."""
    assert insn.template is not None
    assert insn.pattern is not None
    rows = list(_rows(insn.template[2:].removesuffix("}"), template_place))
    if len(rows) < 2:
        raise InputError.at(template_place, "compact syntax needs a header and at least one row")
    header, *rows = rows
    pattern, settings = insn.pattern, insn.settings
    for index, section in enumerate(header.sections):
        title, _, listed = section.partition(":")
        names = comma_list(listed)
        cells = [_cells(row, header, index, len(names)) for row in rows]
        columns = dict(zip(names, zip(*cells, strict=True), strict=True))
        if len(columns) < len(names):
            raise InputError.at(header.place, f"`{title.strip()}:` names a column twice")
        if title.strip() == "cons":
            pattern = _constrained(pattern, columns, header.place)
        elif title.strip() == "attrs":
            # gensupport.cc puts the columns first, so the insn's attribute vector overrides them.
            settings = (*(_setting(name, columns[name], rows) for name in names), *settings)
        else:
            raise InputError.at(
                header.place, "a section of the header starts with `cons:` or `attrs:`"
            )
    return insn._replace(pattern=pattern, settings=settings, template=_template(rows))


def _rows(body: str, start: Place) -> Iterator[_Row]:
    position, counted, line, is_header = 0, 0, start.line, True
    while (row := _ROW.match(body, position)) and row.lastgroup:
        begin = row.start("stray" if row["stray"] else "cells")
        line += body.count("\n", counted, begin)
        place, counted = Place(start.path, line), begin
        if row["stray"]:
            raise InputError.at(place, "expected a row that starts with `[...]`")
        yield _Row(place, row["cells"].split(";"), row["asm"].strip())
        position, is_header = row.start("asm") if is_header else row.end(), False


def _cells(row: _Row, header: _Row, section: int, count: int) -> list[str]:
    if len(row.sections) == len(header.sections):
        cells = ["".join(cell.split()) for cell in row.sections[section].split(",")]
        if len(cells) == count:
            return cells
    raise InputError.at(
        row.place, f"this row does not match the header on line {header.place.line}"
    )


def _constrained(pattern: Vector, columns: dict[str, tuple[str, ...]], place: Place) -> Vector:
    constraints = {}
    for heading, cells in columns.items():
        operand = _HEADER_OPERAND.fullmatch("".join(heading.split()))
        if operand is None:
            raise InputError.at(place, f"`{heading}` is not an operand number")
        constraints[str(int(operand[2]))] = operand[1] + ",".join(cells)

    def constrain(node: Rtx) -> Rtx:
        if node.code not in ("match_operand", "match_scratch") or node.args[0] not in constraints:
            return map_children(node, constrain)
        if constraint_of(node):
            raise InputError.at(place, f"operand {node.args[0]} has constraints in the pattern too")
        return with_constraint(node, constraints.pop(node.args[0]))

    pattern = tuple(map(constrain, pattern))
    if constraints:
        raise InputError.at(place, f"the pattern has no operand {min(constraints)}")
    return pattern


def _setting(name: str, cells: tuple[str, ...], rows: list[_Row]) -> Rtx:
    """An ``attrs:`` column as a ``set_attr_alternative``. Each value keeps its row's line."""
    values = tuple(
        Rtx("const_string", None, (cell,), row.place.line)
        for cell, row in zip(cells, rows, strict=True)
    )
    return Rtx("set_attr_alternative", None, (name, values), rows[0].place.line)


def _template(rows: list[_Row]) -> str:
    lines: list[str] = []
    for row in rows:
        if row.asm == "^" and not lines:
            raise InputError.at(row.place, "`^` repeats the row before, and this is the first")
        if row.asm == "^":
            lines.append(lines[-1])
        else:
            lines.append(f"* return {row.asm[2:].strip()}" if row.asm[:2] == "<<" else row.asm)
    return "\n".join(["@", *lines])


_NAME = "mnemonic"
_LEADING_WORD = re.compile("[0-9a-z]+")


def add_mnemonics(definitions: list[Definition], attributes: list[Directive]) -> None:
    """Set the ``mnemonic`` attribute on each insn that lacks it, if the port declares it."""
    index = next((n for n, form in enumerate(attributes) if form.rtx.args[0] == _NAME), None)
    if index is None or attributes[index].truncated or attributes[index].rtx.code != "define_attr":
        return
    declaration = attributes[index]
    values = dict.fromkeys(comma_list(declaration.rtx.args[1]))
    for position, insn in enumerate(definitions):
        if (
            insn.kind == "define_insn"
            and not insn.truncated
            and (setting := _mnemonic_setting(insn))
        ):
            values |= dict.fromkeys(comma_list(plain_value(setting) or ""))
            definitions[position] = insn._replace(settings=(*insn.settings, setting))
    values.pop("*", None)
    attributes[index] = declaration._replace(rtx=declaration.rtx.with_arg(1, ",".join(values)))


def _mnemonic_setting(insn: Definition) -> Rtx | None:
    if not insn.template or insn.template[0] == "*" or _NAME in map(setting_name, insn.settings):
        return None
    words = ",".join(map(_word, template_lines(insn.template)))
    return Rtx("set_attr", None, (_NAME, words), insn.place.line) if words else None


def _word(line: str) -> str:
    """The mnemonic of a template line; ``*`` if it is unknown or there are several instructions."""
    word = _LEADING_WORD.match(line)
    return word[0] if word and ";" not in line and "\\n" not in line else "*"
