"""Reads LLVM targets: TableGen sources through llvm-tblgen, or a saved dump of records."""

from mddb.ingest.job import Job, Options
from mddb.ingest.llvm.targets import find
from mddb.records.description import Description

__all__ = ["find", "read"]


def read(job: Job, options: Options) -> Description:
    """Read a job of kind ``td`` or ``dump``."""
    # Imported here, so that finding out that nothing has changed stays quick.
    from mddb.ingest.llvm import reader

    return reader.read(job, options)
