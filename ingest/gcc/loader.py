"""Reads a description's files and follows their includes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mddb.errors import InputError
from mddb.ingest.gcc.paste import is_description, parse_or_repair
from mddb.ingest.gcc.rtl import Form, error_at
from mddb.ingest.text import read_text
from mddb.records.basics import SourceFile

MAX_INCLUDE_DEPTH = 64
MAX_INCLUDES = 10_000


class Loader:
    """``search`` is where includes are looked for: never beside the file that includes."""

    def __init__(self, root: Path, search: Sequence[Path]) -> None:
        self.files: list[SourceFile] = []
        self.warnings: list[str] = []
        self._root = root
        self._search = search
        self._parsed: dict[Path, list[Form]] = {}
        self._located: dict[str, tuple[Path, Path]] = {}
        self._includes = 0

    def forms(self, location: Path) -> Iterator[Form]:
        """The forms of a file in reading order, each include replaced by what it names."""
        return self._forms(location, (location.resolve(),))

    def _forms(self, location: Path, chain: tuple[Path, ...]) -> Iterator[Form]:
        """``chain`` holds the real paths of the files being read, this one last."""
        if chain[-1] not in self._parsed:
            self._parsed[chain[-1]] = self._parse(location, included=len(chain) > 1)
        for form in self._parsed[chain[-1]]:
            if form.rtx.code == "include":
                included, identity = self._locate(form)
                self._check_include(form, identity, chain)
                yield from self._forms(included, (*chain, identity))
            else:
                yield form

    def _parse(self, location: Path, included: bool) -> list[Form]:
        path = Path(os.path.relpath(location, self._root)).as_posix()
        text, file = read_text(location, path)
        self.files.append(file)
        if not included and not text.strip():
            raise InputError(path, None, "is empty")
        if not included and not text.lstrip().startswith("(") and not is_description(text):
            raise _not_a_description(path)
        forms, warnings = parse_or_repair(text, path)
        if not included and not forms:
            raise InputError(path, None, "holds only comments; were its lines joined?")
        self.warnings += warnings
        return forms

    def _locate(self, include: Form) -> tuple[Path, Path]:
        name = include.rtx.args[0]
        if name not in self._located:
            location = next(filter(os.path.isfile, (each / name for each in self._search)), None)
            if location is None:
                message = f"cannot find the included file `{name}`; name its folder with -I"
                raise error_at(include.place, message)
            self._located[name] = location, location.resolve()
        return self._located[name]

    def _check_include(self, include: Form, identity: Path, chain: tuple[Path, ...]) -> None:
        self._includes += 1
        if identity in chain:
            cycle = [*chain[chain.index(identity) :], identity]
            problem = f"files include each other: {' -> '.join(file.name for file in cycle)}"
        elif len(chain) > MAX_INCLUDE_DEPTH:
            problem = f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"
        elif self._includes > MAX_INCLUDES:
            problem = f"there are more includes than the limit of {MAX_INCLUDES}"
        else:
            return
        raise error_at(include.place, problem)


def _not_a_description(path: str) -> InputError:
    return InputError(
        path,
        None,
        "is not a GCC machine description: it reads as Markdown or prose, "
        "not as forms such as `(define_insn ...)`",
    )
