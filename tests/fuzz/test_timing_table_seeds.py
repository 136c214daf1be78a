from mddb.ingest.timing_table import read_table
from tests.fuzz.fuzz_timing_table import seeds


def test_every_seed_is_read():
    assert [len(read_table(text, "seed").entries) for text in seeds()] == [11, 3, 3, 2, 2]
