"""Tries edits on a copy of a source, and makes one patch of those that work together."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mddb.answer import Answer
from mddb.catalog.reader import Reader
from mddb.catalog.sources import Source, sources
from mddb.description.place import Place
from mddb.errors import InputError, QueryError
from mddb.loading.ingesting import ingest
from mddb.loading.opening import reading
from mddb.loading.planning import error_without_scratch
from mddb.loading.results import details
from mddb.names import counted
from mddb.patching import Replacement, edited_files, overlap, unified_diff


class Edit(NamedTuple):
    """The replacements that should fix one problem, which ``subject`` names.

    ``text`` describes the replacements. If there are none, it gives the reason.
    """

    subject: str
    where: Place | None
    text: str
    replacements: tuple[Replacement, ...] = ()


class Objections(NamedTuple):
    """The problems found in an edited copy.

    ``unmended``: for each edit that did not fix its problem, the reason.
    ``harm``: a new problem, such as "it would add the warning ...". `_EditSearch` finds the edit
      that causes it.
    """

    unmended: Mapping[Edit, str] = {}
    harm: str | None = None


# Checks an edited copy, given its database, its source, and the edits that were made.
Judge = Callable[[Reader, Source, Sequence[Edit]], Objections]


@dataclass(frozen=True, kw_only=True)
class PatchRow:
    """One problem, with the ``fix`` that the patch makes or the ``reason`` why it is not fixed."""

    source: str
    subject: str
    where: Place | None
    fix: str | None
    reason: str | None


class Patch(Answer[PatchRow]):
    """A patch, with a row for each problem. Apply ``diff`` with ``patch -p1`` in ``root``."""

    def __init__(self, notes: Iterable[str] = ()) -> None:
        super().__init__(PatchRow, (), notes)
        self.root: Path | None = None
        self.diff = b""
        self._replacements: list[Replacement] = []

    def add(self, db: Reader, source: Source, edits: Sequence[Edit], judge: Judge) -> None:
        """Add the edits that ``judge`` accepts. If two edits conflict, the earlier edit wins."""
        reasons = {edit: edit.text for edit in edits if not edit.replacements}
        if offered := [edit for edit in dict.fromkeys(edits) if edit.replacements]:
            root = Path(source.root or ".")
            if self._replacements and root != self.root:
                raise QueryError("a patch is for one tree; choose its sources with --source")
            with TemporaryDirectory(prefix="mddb-") as folder:
                search = _EditSearch(db, source, judge, self._replacements, folder)
                search.take(offered)
            reasons |= search.refused
            self._replacements = search.replacements(search.taken)
            self.root, self.diff = root, unified_diff(root, self._replacements)
        self.extend(
            PatchRow(
                source=source.name,
                subject=edit.subject,
                where=edit.where,
                fix=None if edit in reasons else edit.text,
                reason=reasons.get(edit),
            )
            for edit in edits
        )

    def add_summary(self, patched: int, total: int, noun: str) -> None:
        """Add a note on each subject that is not patched, and then the totals."""
        left = (row for row in self if row.reason)
        self.notes += (f"{r.where or r.source}: not patched: {r.subject}: {r.reason}" for r in left)
        self.notes.append(f"patched {patched} of {counted(total, noun)}")


class _EditSearch:
    """Finds a set of edits that the judge accepts, by trying all at once and then bisecting.

    ``taken`` holds the edits chosen so far, which the judge has accepted together. ``earlier``
    holds the replacements already chosen for other sources, which may share files with this source.
    """

    def __init__(
        self, db: Reader, source: Source, judge: Judge, earlier: Sequence[Replacement], folder: str
    ) -> None:
        self._db, self._source, self._judge, self._earlier = db, source, judge, earlier
        self._folder = folder
        self.taken: list[Edit] = []
        self.refused: dict[Edit, str] = {}

    def replacements(self, edits: Iterable[Edit]) -> list[Replacement]:
        return [*self._earlier, *(part for edit in edits for part in edit.replacements)]

    def take(self, edits: Sequence[Edit]) -> None:
        """Put each of the edits in ``taken`` or in ``refused``."""
        if not edits:
            return
        unmended, harm = self._objections([*self.taken, *edits])
        if failed := {edit: unmended[edit] for edit in edits if edit in unmended}:
            self.refused |= failed
            self.take([edit for edit in edits if edit not in failed])
        elif not (unmended or harm):
            self.taken += edits
        elif len(edits) == 1:
            self.refused[edits[0]] = harm or f"it undoes the fix of {next(iter(unmended)).subject}"
        else:
            self.take(edits[: len(edits) // 2])
            self.take(edits[len(edits) // 2 :])

    def _objections(self, edits: Sequence[Edit]) -> Objections:
        if overlap(replacements := self.replacements(edits)):
            return Objections(harm="another fix changes the same text")
        try:
            with edited_copy(self._db, self._source, replacements, self._folder) as (db, source):
                return self._judge(db, source, edits)
        except InputError as error:
            return Objections(harm=f"with it, {error}")


@contextmanager
def edited_copy(
    db: Reader, source: Source, replacements: Iterable[Replacement], scratch: str | None = None
) -> Iterator[tuple[Reader, Source]]:
    """Ingest an edited copy of a source into a temporary database. Yields its reader and source.

    The copy keeps the original's name and relative paths, and the user's files are never written.
    If the edited source cannot be read, its error is raised. Calls that pass the same ``scratch``
    folder reuse its database, so they reload only what changed.
    """
    [(origin, tblgen)] = db.rows("patching/origin", source=source.id)
    if not (source.root and origin and os.path.exists(origin)):
        raise QueryError(f"the files of {source.name} cannot be found")
    root = Path(source.root).resolve()
    files = edited_files(root, replacements)
    if outside := [path for path in files if Path(path).is_absolute() or ".." in Path(path).parts]:
        raise InputError(outside[0], None, f"lies outside {root}")
    with nullcontext(scratch) if scratch else TemporaryDirectory(prefix="mddb-") as folder:
        copy, database = Path(folder, "tree", root.name).resolve(), Path(folder, "copy.sqlite")

        def copied(path: str) -> Path:
            is_inside = Path(path).is_relative_to(root)
            return copy / Path(path).relative_to(root) if is_inside else Path(path)

        main = copied(origin)
        try:
            shutil.rmtree(copy, ignore_errors=True)
            _mirror(root, copy, {copy / path: data for path, data in files.items()}, main)
        except OSError as error:
            raise QueryError(f"{root} cannot be copied to a temporary folder: {error}") from None
        folders = list(map(copied, details(db.connection, source.id, "include")))
        [result] = ingest(database, [main], name=source.name, include_dirs=folders, tblgen=tblgen)
        if result.error:
            raise error_without_scratch(result.error, copy)
        with reading(database) as connection:
            edited = Reader(connection)
            yield edited, sources(edited)[0]


def _mirror(original: Path, copy: Path, edited: Mapping[Path, bytes], main: Path) -> None:
    """Mirror a tree with symbolic links, but write the ``edited`` files.

    Only the folders that contain ``main`` or an edited file are created as real folders.
    """
    copy.mkdir(parents=True)
    needed = {path.relative_to(copy).parts[0] for path in (*edited, main) if copy in path.parents}
    for name in needed.union(os.listdir(original) if original.is_dir() else ()):
        if copy / name in edited:
            (copy / name).write_bytes(edited[copy / name])
        elif name in needed and copy / name != main:
            _mirror(original / name, copy / name, edited, main)
        else:
            (copy / name).symlink_to(original / name)
