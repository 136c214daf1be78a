"""`Answer`, the list of rows that every question returns, with its notes and explanation steps."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeVar

from mddb.description.place import Place

Row = TypeVar("Row")
NoteKind = Literal["matched", "guessed", "unmatched", "hint", "caveat", "warning"]
StepKind = Literal[
    "role", "model", "instruction", "attribute", "class", "operand", "write", "read", "bypass",
    "guard", "code", "default", "result", "hook", "issue",
]  # fmt: skip


class Note(str):
    """The text of a note on an answer. Its ``kind`` lets code tell what the note is about."""

    kind: NoteKind

    def __new__(cls, text: str, kind: NoteKind = "caveat") -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def warning(text: str) -> Note:
    return Note(f"warning: {text}", "warning")


class Answer(list[Row]):
    """A list of rows, with notes.

    ``notes`` say how the query's terms were understood, and give any warnings. ``keys`` are the
    rows' JSON keys: their field names, without the trailing ``_`` of a name such as ``def_``.
    """

    def __init__(
        self, shape: type[Row] | Sequence[str], rows: Iterable[Row], notes: Iterable[str] = ()
    ) -> None:
        super().__init__(rows)
        self.notes = list(dict.fromkeys(notes))
        if isinstance(shape, type):
            shape = [name.removesuffix("_") for name in shape.__annotations__]
        self.keys = list(shape)


# A long answer, yielded a few rows at a time. Each page carries all the notes so far.
Pages = Generator[Answer[Row], None, None]


def joined(pages: Pages[Row]) -> Answer[Row]:
    whole = next(pages)
    for page in pages:
        whole += page
        whole.notes = page.notes
    return whole


@dataclass(frozen=True)
class Step:
    """One step of an explanation, and the source line that supports it."""

    text: str
    where: Place | None
    kind: StepKind | None = None
