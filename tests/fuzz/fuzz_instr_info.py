"""Fuzzes the reader of generated instruction tables. See `harness` for how to run it."""

from tests.fuzz import harness, seeds

if __name__ == "__main__":
    harness.fuzz(harness.read_file, seeds.generated_tables)
