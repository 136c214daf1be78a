"""Fuzzes the reader of assembly, and the search for loops. See `harness` for how to run it."""

from tests.fuzz import harness, seeds

# One of each kind of dialect.
TARGETS = ("riscv", "aarch64", "arm", "X86", "mips", "Hexagon", "m68k")


def check(path, data):
    """Returns the loops that each target finds, unless it refuses the file."""
    from mddb.decode import Decoded
    from mddb.errors import MddbError
    from mddb.ingest.listing import listing_parts
    from mddb.questions.analyze.flow import blocks_of, loops_in, loops_of
    from mddb.targets import target_named

    path.write_bytes(data)
    found = []
    for target in TARGETS:
        try:
            _, statements, regions, _ = next(listing_parts(path, None))(target_named(target))
        except MddbError:
            continue
        assert all(each.target is None or each.target < len(statements) for each in statements)
        # A line that is not decoded is taken for a branch if it names a label.
        blocks = blocks_of(statements, [Decoded(each.line) for each in statements])
        assert [n for block in blocks for n in block.statements] == list(range(len(statements)))
        loops = loops_of(blocks)
        found.append([loop.spans for loop in (*loops, *loops_in(regions, blocks, loops))])
    return found


if __name__ == "__main__":
    harness.fuzz(check, seeds.listings)
