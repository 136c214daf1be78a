"""The edits that make a port read a new pipeline description, and select it with -mtune."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from mddb.audit.gcc_port import AuditedPort
from mddb.catalog.c_code import cast_enums, hooks
from mddb.catalog.sources import target_of
from mddb.description.instructions import Attribute
from mddb.description.place import Place
from mddb.errors import QueryError
from mddb.names import loose
from mddb.patching import FileText, Replacement, file_text
from mddb.patching.patch import Edit
from mddb.relations import group_by
from mddb.targets import GccTuneTable
from mddb.timing.pipeline import IssueWidth

_INCLUDE = re.compile(r'^\(include\s+"([^"]*)"\).*', re.MULTILINE)
_VALUE_LIST = re.compile(r'\(define_attr\s+"\w+"\s+"[^"]*(?=")')


class NewCore(NamedTuple):
    """The core being added. ``name`` is its -mtune name.

    ``selector`` is the port's attribute that selects the CPU, called "tune" or "cpu". The property
    `tune` is that attribute's value for this core.
    """

    port: AuditedPort
    selector: Attribute
    name: str

    @property
    def tune(self) -> str:
        return re.sub(r"[-.]", "_", self.name)

    @property
    def file_name(self) -> str:
        return f"{self.name.replace('_', '-')}.md"


def registration(core: NewCore, width: IssueWidth | None) -> list[Edit]:
    """The edits that register a core, starting with the ``include``.

    An edit without replacements is an instruction for the user to carry out by hand.
    """
    edits = [_include(core)]
    if core.tune not in core.selector.values:
        edits += [*_attribute_value(core), *_enumerator(core)]
    edits += _rows(core)
    rate = f"{width.width}, as {width.where} has it" if width else "the core's issue rate"
    for hook in hooks(core.port.db, core.port.source, "issue_rate")[:1]:
        edits.append(Edit(core.name, hook.place, f"see that {hook.name} gives {rate}"))
    return edits


def _files(core: NewCore, ending: str) -> Iterator[FileText]:
    for (path,) in core.port.rows("catalog/paths"):
        if path.endswith(ending) and (file := file_text(core.port.db, core.port.id, path)):
            yield file


def _insertion(core: NewCore, file: FileText, at: int, new: str, text: str) -> Edit:
    insertion = file.replace(at, at, new)
    return Edit(core.name, Place(file.path, insertion.line), text, (insertion,))


def _include(core: NewCore) -> Edit:
    """The edit that includes the new file.

    The ``include`` normally follows the includes of the other CPUs' files. If one of those files
    has a reservation with no CPU test, which would match first, the ``include`` goes before that
    file's.
    """
    port, line = core.port, f'(include "{core.file_name}")'
    includes = {
        posixpath.basename(match[1]): (file, match)
        for file in _files(core, ".md")
        for match in _INCLUDE.finditer(file.text)
    }
    last = None
    for name, in_file in group_by(port.reservations.values(), lambda x: x.place.file_name).items():
        shared = [each for each in in_file if len(each.models) == len(port.models)]
        if name in includes and len(shared) < len(in_file):
            file, match = last = includes[name]
            if shared:
                text = f"before this line, add {line}, since {shared[0].name} there tests no CPU"
                return _insertion(core, file, match.start(), f"{line}\n", text)
    if last:
        return _insertion(core, last[0], last[1].end(), f"\n{line}", f"after this line, add {line}")
    assert core.selector.place
    for file in _files(core, core.selector.place.path):
        return _insertion(
            core, file, len(file.text.rstrip()), f"\n{line}", f"at the end, add {line}"
        )
    raise QueryError(f"the files of {core.port.source.name} have changed or cannot be read")


def new_file(include: Edit, core: NewCore, text: str) -> Replacement:
    folder = posixpath.dirname(include.replacements[0].path)
    return Replacement(posixpath.join(folder, core.file_name), 1, 1, 1, 1, text)


def _attribute_value(core: NewCore) -> Iterator[Edit]:
    place = core.selector.place
    assert place
    for file in _files(core, place.path):
        if found := _VALUE_LIST.search(file.text, file.starts[place.line - 1]):
            text = f'add {core.tune} as the last value of the attribute "{core.selector.name}"'
            if "Generated automatically" in file.text[: found.start()]:
                text = f"generate this file again, so that it has {core.tune}"
            yield _insertion(core, file, found.end(), f",{core.tune}", text)


def _enumerator(core: NewCore) -> Iterator[Edit]:
    """The edit that adds the core to the C enum of CPUs.

    The new enumerator copies the prefix and case of the one for the attribute's last value.
    """
    last = core.selector.values[-1]
    for member in cast_enums(core.port.db, core.port.source).get(core.selector.name, ()):
        if loose(member.name).endswith(loose(last)):
            prefix, suffix = member.name[: -len(last)], member.name[-len(last) :]
            name = prefix + (core.tune.upper() if suffix.isupper() else core.tune)
            for file in _files(core, member.place.path):
                at = file.text.find(member.name, file.starts[member.place.line - 1])
                text = f"add {name} to the enum, after {member.name}"
                if at >= 0:
                    yield _insertion(core, file, at + len(member.name), f", {name}", text)


def _rows(core: NewCore) -> Iterator[Edit]:
    """The manual edits for the port's tables of CPUs: add a row, or change the core's row."""
    for table in target_of(core.port.db, core.port.id).gcc_tunes.tables:
        for file in _files(core, f"/{table.files[0]}") if table.macro else ():
            pattern = re.compile(rf'^{table.macro}\s*\(\s*"?([^",]*).*', re.MULTILINE)
            rows = list(pattern.finditer(file.text))
            existing = [row for row in rows if loose(row[1]) == loose(core.name)]
            for row in existing[:1] or rows[-1:]:
                where = Place(file.path, file.position(row.start())[0])
                yield Edit(core.name, where, _row_text(core, table, row[0], bool(existing)))


def _row_text(core: NewCore, table: GccTuneTable, row: str, exists: bool) -> str:
    """The text that tells the user how to edit a table's row. Unknown columns are in capitals."""
    choosing = {"like": f'"{core.name}"', "value": core.tune}
    for number, column in enumerate(table.columns, 1):
        if exists and column in choosing:
            return f"make {choosing[column]} argument {number} of this row"
    values = {"name": f'"{core.name}"', "ident": core.tune, **choosing}
    fields = [values.get(column, column.upper()) for column in table.columns]
    if re.sub(r"\([^()]*\)(?=.*,)", "", row).count(",") >= len(fields):
        fields.append("...")
    text = f"beside this row, add {table.macro} ({', '.join(fields)})"
    missing = [column.upper() for column in table.columns if column not in values]
    return f"{text}, and fill in {', '.join(missing)}" if missing else text
