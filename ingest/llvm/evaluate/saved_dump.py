"""Reads a dump that was saved to a file, which is too large to hold as one text."""

import hashlib
import os
from pathlib import Path

from mddb.errors import InputError
from mddb.ingest.llvm.evaluate.dump import check_size, parse_dump
from mddb.ingest.llvm.evaluate.table import Records
from mddb.ingest.text import decoding
from mddb.records.basics import SourceFile


def read_saved_dump(location: Path) -> tuple[Records, SourceFile]:
    """Places are base names, since the dump has no more."""
    path = location.name
    try:
        with location.open("rb") as data, decoding(data) as stream:
            status = os.fstat(stream.fileno())
            check_size(status.st_size, path)
            records = parse_dump(stream, path)
            data.seek(0)
            digest = hashlib.file_digest(data, "sha256").hexdigest()
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    return records, SourceFile(
        path, str(location.absolute()), status.st_size, status.st_mtime_ns, digest
    )
