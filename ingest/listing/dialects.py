"""What differs between targets in the shape of a line. The data is in ``dialects.toml``."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Dialect(NamedTuple):
    comment: Sequence[str] = ("#",)
    separator: str = ";"
    prefixes: Sequence[str] = ()
    delayed: str | None = None
    branches: str = ".*"
    intel: str | None = None
    thumb: str | None = None
    packets: bool = False

    def with_semicolon_comments(self) -> "Dialect":
        """As Apple's arm64 assembler, disassemblers and Intel's manuals have it."""
        return self._replace(comment=(*self.comment, ";"), separator="")

    def has_delay_slot(self, mnemonic: str) -> bool:
        return bool(self.delayed and re.fullmatch(self.delayed, mnemonic))


def dialect_of(target: str) -> Dialect:
    return _dialects().get(target.lower(), Dialect())


@cache
def _dialects() -> dict[str, Dialect]:
    with Path(__file__).with_suffix(".toml").open("rb") as file:
        tables = tomllib.load(file)["dialect"]
    found = {}
    for table in tables:
        targets = table.pop("targets")
        lists = {key: tuple(value) for key, value in table.items() if isinstance(value, list)}
        found.update(dict.fromkeys(targets, Dialect(**table | lists)))
    return found
