"""A mnemonic as a term."""

from mddb.catalog.matches import Match, instruction_matches
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import Source


@remembered
def with_mnemonic(db: Reader, source: Source, mnemonic: str) -> list[Match]:
    return instruction_matches(db.rows("terms/mnemonic", source=source.id, name=mnemonic))
