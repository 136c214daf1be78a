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
    """The core being added. ``name`` is its -mtune name, and ``tune`` its ``selector`` value."""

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
    """The edits that register a core, the include first. Those without replacements are manual."""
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
    """The edit that includes the new file, before any with a reservation that tests no CPU."""
    port, line = core.port, f'(include "{core.file_name}")'
    includes = {
        posixpath.basename(found[1]): (file, found)
        for file in _files(core, ".md")
        for found in _INCLUDE.finditer(file.text)
    }
    last = None
    for name, own in group_by(port.reservations.values(), lambda x: x.place.file_name).items():
        shared = [each for each in own if len(each.models) == len(port.models)]
        if name in includes and len(shared) < len(own):
            file, found = last = includes[name]
            if shared:
                text = f"before this line, add {line}, since {shared[0].name} there tests no CPU"
                return _insertion(core, file, found.start(), f"{line}\n", text)
    if last:
        return _insertion(core, last[0], last[1].end(), f"\n{line}", f"after this line, add {line}")
    assert core.selector.place
    for file in _files(core, core.selector.place.path):
        return _insertion(
            core, file, len(file.text.rstrip()), f"\n{line}", f"at the end, add {line}"
        )
    raise QueryError(f"the files of {core.port.source.name} are not at hand")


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
    """The edit that adds the core to the C enum, spelled like the attribute's last value."""
    last = core.selector.values[-1]
    for member in cast_enums(core.port.db, core.port.source).get(core.selector.name, ()):
        if loose(member.name).endswith(loose(last)):
            prefix, own = member.name[: -len(last)], member.name[-len(last) :]
            name = prefix + (core.tune.upper() if own.isupper() else core.tune)
            for file in _files(core, member.place.path):
                at = file.text.find(member.name, file.starts[member.place.line - 1])
                text = f"add {name} to the enum, after {member.name}"
                if at >= 0:
                    yield _insertion(core, file, at + len(member.name), f", {name}", text)


def _rows(core: NewCore) -> Iterator[Edit]:
    """A row for each of the port's tables of CPUs, or a change to the one that the core has."""
    for table in target_of(core.port.db, core.port.id).gcc_tunes.tables:
        for file in _files(core, f"/{table.files[0]}") if table.macro else ():
            pattern = re.compile(rf'^{table.macro}\s*\(\s*"?([^",]*).*', re.MULTILINE)
            rows = list(pattern.finditer(file.text))
            own = [row for row in rows if loose(row[1]) == loose(core.name)]
            for row in own[:1] or rows[-1:]:
                where = Place(file.path, file.position(row.start())[0])
                yield Edit(core.name, where, _row_text(core, table, row[0], bool(own)))


def _row_text(core: NewCore, table: GccTuneTable, row: str, is_own: bool) -> str:
    """The instruction for the core's row in a table, with unknown columns left in capitals."""
    choosing = {"like": f'"{core.name}"', "value": core.tune}
    for number, column in enumerate(table.columns, 1):
        if is_own and column in choosing:
            return f"make {choosing[column]} argument {number} of this row"
    known = {"name": f'"{core.name}"', "ident": core.tune, **choosing}
    fields = [known.get(column, column.upper()) for column in table.columns]
    if re.sub(r"\([^()]*\)(?=.*,)", "", row).count(",") >= len(fields):
        fields.append("...")
    text = f"beside this row, add {table.macro} ({', '.join(fields)})"
    missing = [column.upper() for column in table.columns if column not in known]
    return f"{text}, and fill in {', '.join(missing)}" if missing else text
