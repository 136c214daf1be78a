"""What assembly and disassembly have in common."""

import re
from collections.abc import Iterable

from mddb.ingest.listing.dialects import Dialect
from mddb.limits import Limit

INSTRUCTIONS = Limit(200_000, "instructions")
INTEL_SYNTAX = ".intel_syntax noprefix"


def looks_intel(texts: Iterable[str], dialect: Dialect) -> bool:
    """Whether more of these instructions name a register without ``%`` than with it."""
    if dialect.intel is None:
        return False
    bare = re.compile(rf"[\s,\[]({dialect.intel})\b", re.IGNORECASE)
    return sum(-1 if "%" in text else bool(bare.search(text)) for text in texts) > 0


def single_spaced(text: str) -> str:
    return " ".join(text.split())
