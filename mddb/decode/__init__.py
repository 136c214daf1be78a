"""From lines of assembly to instructions, operands and registers. See `decoder.py`."""

from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.decode.decoder import Decoder
from mddb.errors import QueryError


def decoder(db: Reader, cpu_group: CpuGroup, mc: str | None = None) -> Decoder:
    """The decoder for these CPUs. ``mc`` names the llvm-mc to use."""
    # Each is imported when it is first needed, so that a lookup by name starts quickly.
    if cpu_group.source.compiler == "llvm":
        from mddb.decode.llvm.decoder import LlvmDecoder

        return LlvmDecoder(db, cpu_group, mc)
    raise QueryError(f"assembly cannot be decoded for {cpu_group.source.name}")
