"""Explores every path through some code by re-running it with different choices.

A *choice* arises at each branch on an unknown value. A *script* is a list of choices to replay.
Past the end of its script, a run takes the first option and queues scripts for the other options.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

from mddb.description.rtx import OneOf
from mddb.port_c.values import Name, Value

T = TypeVar("T")


class UnreachableError(Exception):
    """GCC would abort on this path, so no insn takes it."""


class TooHardError(Exception):
    """The run gives up: the code does something unsupported, or has too many paths."""


class _JoinedError(Exception):
    """This path has merged with an earlier path, which continues for both."""


# Maps each point where paths merge to the paths that have arrived there. The inner dict maps a
# path's choices since `Path.mark` to the assumptions that the path made since then.
Joins = dict[object, dict[tuple[int, ...], list[tuple[Value, bool]]]]


class Path:
    """The choices made in one run, and what they assume about symbolic values.

    ``assumed``: each symbolic value that was branched on, with the truth assumed for it.
    ``untried``: scripts for the options that this run did not take.
    ``equals``: maps a symbolic value to the constant that it is assumed to equal.
    ``may_fork``: if false, a new choice raises `TooHardError`.
    """

    def __init__(self, script: tuple[int, ...] = (), joins: Joins | None = None) -> None:
        self._joins = {} if joins is None else joins
        self.assumed: list[tuple[Value, bool]] = []
        self.untried: list[tuple[int, ...]] = []
        self.equals: dict[Value, Value] = {}
        self.may_fork = True
        self._script = script
        self._made: list[int] = []
        self._truths: dict[Value, bool] = {}
        self._picked: dict[OneOf, Value] = {}
        self._unknowns = 0

    def choose(self, count: int) -> int:
        made = self._made
        if len(made) < len(self._script):
            if self._script[len(made)] >= count:  # A work limit made the replay diverge.
                raise TooHardError
            made.append(self._script[len(made)])
        elif count > 1 and not self.may_fork:
            raise TooHardError
        elif count:
            self.untried += [(*made, other) for other in range(1, count)]
            made.append(0)
        else:
            raise UnreachableError
        return made[-1]

    def pick(self, value: Value) -> Value:
        if type(value) is not OneOf:
            return value
        if value not in self._picked:
            self._picked[value] = value.options[self.choose(len(value.options))]
        return self._picked[value]

    def mark(self) -> tuple[int, int]:
        return len(self._made), len(self.assumed)

    def join(self, mark: tuple[int, int], point: object) -> None:
        """Merge this path with the others that differ only in choices made since ``mark``.

        The code since ``mark`` must have had no side effects. The first path to arrive continues,
        and later paths stop. The paths' assumptions since ``mark`` become one entry in ``assumed``,
        which means that one path's assumptions hold. That entry is a dict view with a list for each
        path, so it also includes the paths that arrive later.
        """
        choices, assumptions = mark
        if len(self._made) == choices:
            return
        ways = self._joins.setdefault((point, *self._made[:choices]), {})
        recent = tuple(self._made[choices:])
        ways[recent] = self.assumed[assumptions:]
        if next(iter(ways)) != recent:
            raise _JoinedError
        for symbolic, _ in ways[recent]:
            if type(symbolic) is tuple:
                self._truths.pop(symbolic, None)
                self.equals.pop(symbolic[1] if symbolic[0] == "==" else None, None)
        self.assumed[assumptions:] = [(ways.values(), True)]

    def unknown(self) -> Value:
        """A new symbolic value, unrelated to any other."""
        self._unknowns += 1
        return ("unknown", self._unknowns)

    def truth(self, value: Value) -> bool | None:
        if type(value) is not tuple:
            return None if type(value) is Name else bool(value != 0)
        if value[0] == "!":
            inner = self.truth(value[1])
            return None if inner is None else not inner
        return self._truths.get(value)

    def decide(self, value: Value) -> bool:
        truth = self.truth(value)
        if truth is None:
            truth = not self.choose(2)
            self.assume(value, truth)
        return truth

    def assume(self, symbolic: Value, truth: bool) -> None:
        if type(symbolic) is not tuple:
            return
        op, *args = symbolic
        if op == "!":
            self.assume(args[0], not truth)
        elif op == ("&&" if truth else "||"):
            for arg in args:
                self.assume(arg, truth)
        else:
            self._truths[symbolic] = truth
            self.assumed.append((symbolic, truth))
            if op == "==" and truth and type(args[1]) is not tuple:
                self.equals[args[0]] = args[1]


def each_path(run: Callable[[Path], T], limit: int) -> Iterator[tuple[Path, T | None]]:
    """Each path, with the result of ``run`` on it; the result is None if the run gave up.

    At most ``limit`` paths are run. If more remain, an empty path with the result None comes last.
    """
    scripts: deque[tuple[int, ...]] = deque([()])
    joins: Joins = {}
    for _ in range(limit):
        path = Path(scripts.popleft(), joins)
        try:
            yield path, run(path)
        except (UnreachableError, _JoinedError):
            pass
        except (TooHardError, RecursionError):
            yield path, None
        scripts += path.untried
        if not scripts:
            return
    yield Path(), None


def sole_result(run: Callable[[Path], T]) -> T | None:
    """The result of ``run`` if it has only one path; else None."""
    results = [result for _, result in each_path(run, 1)]
    return results[0] if len(results) == 1 else None


def verdict(run: Callable[[Path], Value], limit: int = 200) -> bool | None:
    """The truth of ``run``'s result, if it is known and the same on every path; else None."""
    found = None
    for path, value in each_path(run, limit):
        truth = None if value is None else path.truth(value)
        if truth is None or found not in (None, truth):
            return None
        found = truth
    return found
