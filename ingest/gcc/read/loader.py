"""Reads a description's files into forms (`Directive`), following their includes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mddb.description.place import Place, SourceFile
from mddb.errors import InputError
from mddb.ingest.gcc.directive import Directive
from mddb.ingest.gcc.limits import MAX_DESCRIPTION, MAX_FORMS, MAX_INCLUDE_DEPTH, MAX_INCLUDES
from mddb.ingest.gcc.read.parser import is_description, parse_or_repair
from mddb.ingest.text import read_text
from mddb.limits import Budget


class IncludeLoader:
    """Loads files and their includes. Includes are looked for only in the ``search`` folders."""

    def __init__(self, root: Path, search: Sequence[Path]) -> None:
        self.files: list[SourceFile] = []
        self.warnings: list[str] = []
        self.absent: list[str] = []
        self._root = root
        self._search = search
        self._parsed: dict[Path, list[Directive]] = {}
        self._located: dict[str, tuple[Path, Path]] = {}
        self._includes = Budget(MAX_INCLUDES)
        self._characters = Budget(MAX_DESCRIPTION)

    def forms(self, location: Path) -> list[Directive]:
        """The forms of a file in order, with each ``include`` replaced by the included forms."""
        forms = list(self._forms(location, (location.resolve(),)))
        if len(forms) > MAX_FORMS.most:
            raise MAX_FORMS.passed(forms[MAX_FORMS.most].place)
        return forms

    def exists(self, location: Path) -> bool:
        """Whether the file exists.

        A missing file is recorded in ``absent``, since the source is stale once that file appears.
        """
        if not (found := os.path.isfile(location)):
            self.absent.append(self._path_of(location))
        return found

    def _path_of(self, location: Path) -> str:
        return Path(os.path.relpath(location, self._root)).as_posix()

    def _forms(self, location: Path, chain: tuple[Path, ...]) -> Iterator[Directive]:
        """The forms of a file. ``chain`` is the stack of open files, which ends with this file."""
        again = chain[-1] in self._parsed
        if not again:
            self._parsed[chain[-1]] = self._parse(location, included=len(chain) > 1)
        for form in self._parsed[chain[-1]]:
            if form.rtx.code == "include":
                included, identity = self._locate(form)
                self._check_include(form, identity, chain)
                yield from self._forms(included, (*chain, identity))
            else:
                if again:
                    self._characters.spend(form.size, form.place)
                yield form

    def _parse(self, location: Path, included: bool) -> list[Directive]:
        path = self._path_of(location)
        text, file = read_text(location, path)
        self.files.append(file)
        self._characters.spend(len(text), Place(path, 1))
        if not included and not text.strip():
            raise InputError(path, None, "is empty")
        if not included and not text.lstrip().startswith("(") and not is_description(text):
            raise _not_a_description(path)
        forms, warnings = parse_or_repair(text, path)
        if not included and not forms:
            raise InputError(path, None, "holds only comments; were its lines joined?")
        self.warnings += warnings
        return forms

    def _locate(self, include: Directive) -> tuple[Path, Path]:
        name = include.rtx.args[0]
        if name not in self._located:
            location = next(filter(self.exists, (each / name for each in self._search)), None)
            if location is None:
                message = f"cannot find the included file `{name}`; name its folder with -I"
                raise InputError.at(include.place, message)
            self._located[name] = location, location.resolve()
        return self._located[name]

    def _check_include(self, include: Directive, identity: Path, chain: tuple[Path, ...]) -> None:
        if identity in chain:
            cycle = " -> ".join(file.name for file in (*chain[chain.index(identity) :], identity))
            raise InputError.at(include.place, f"files include each other: {cycle}")
        MAX_INCLUDE_DEPTH.check(len(chain), include.place)
        self._includes.spend(1, include.place)


def _not_a_description(path: str) -> InputError:
    return InputError(
        path,
        None,
        "is not a GCC machine description: it reads as Markdown or prose, "
        "not as forms such as `(define_insn ...)`",
    )
