"""How large a table may be."""

from mddb.limits import Limit

CHARACTERS = Limit(16 * 2**20, "characters")
ENTRIES = Limit(50_000, "instructions in the table")
