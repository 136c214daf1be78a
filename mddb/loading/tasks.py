"""A source that is to be read, with its final name."""

import os
from pathlib import Path
from typing import NamedTuple

from mddb.errors import InputError, MddbError
from mddb.ingest.job import Job, Options


class Task(NamedTuple):
    """``scratch`` is the temporary folder that holds standard input or a git revision."""

    name: str
    job: Job
    options: Options
    scratch: Path | None = None

    @property
    def origin(self) -> str | None:
        """What to read again later, spelled the same from every working directory."""
        if self.scratch:
            return None
        path = self.job.path
        # A link to a file keeps its own name and folder, which name the source and its includes.
        return str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def without_scratch(text: str, scratch: Path | None) -> str:
    """Spare the user the name of a temporary folder."""
    return text.replace(f"{scratch}{os.sep}", "") if scratch else text


def error_without_scratch(error: MddbError, scratch: Path | None) -> MddbError:
    if isinstance(error, InputError):
        path, message = (without_scratch(text, scratch) for text in (error.path, error.message))
        return InputError(path, error.line, message)
    return type(error)(without_scratch(str(error), scratch))
