"""Stage 3: TableGen's records become mddb's, by the rules of tblgen's back ends."""
