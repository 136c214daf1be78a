"""Limits on the work that an input can cause, and the error for exceeding a limit."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mddb.description.place import Place
from mddb.errors import InputError


class Limit(NamedTuple):
    """An upper bound on a count. ``what`` names the things counted, as a plural noun phrase."""

    most: int
    what: str

    def check(self, count: int, place: Place) -> None:
        if count > self.most:
            raise self.passed(place)

    def passed(self, place: Place) -> InputError:
        """The error to raise when the limit is exceeded."""
        return InputError.at(place, f"there are more {self.what} than the limit of {self.most:,}")


class Budget:
    """A running total with a limit. Call `spend` before doing the work, so as to fail early."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._spent = 0

    def spend(self, amount: int, place: Place) -> None:
        self._spent += amount
        self._limit.check(self._spent, place)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, for work that makes millions of long-lived objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
