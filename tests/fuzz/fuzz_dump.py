"""Fuzzes the reader of saved record dumps. See `harness` for how to run it."""

import re

from tests.fuzz import harness, seeds

_FIELD = re.compile(rb"^    (?:field )?(\S+) \w+ = (.*)  \|", re.MULTILINE)


def mutated(data, rng):
    """Mostly give fields the values of others, so that the dump still parses but makes no sense."""
    if rng.random() < 0.4:
        return harness.mutated(data, rng)
    for _ in range(rng.choice([1, 2, 4, 8])):
        # Most fields are flags, which any value suits.
        if fields := [field for field in _FIELD.finditer(data) if field[1] != b"bit"]:
            changed = rng.choice(fields)
            values = [field[2] for field in fields if field[1] == changed[1]]
            value = rng.choice([b"?", rng.choice(fields)[2], *rng.choices(values, k=3)])
            data = data[: changed.start(2)] + value + data[changed.end(2) :]
    return data


if __name__ == "__main__":
    harness.fuzz(harness.read_file, seeds.dumps, mutated)
