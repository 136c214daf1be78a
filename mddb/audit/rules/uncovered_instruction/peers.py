"""Judges whether a CPU has an instruction, by how well its model covers those of the same kind.

This serves where the description does not say what features the CPU has.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

# A CPU is taken to have a feature if its model covers this share of the instructions that need it,
PRESENT = 0.8
# and to lack it below this share.
ABSENT = 0.3


class Peers:
    """Instructions are peers if they need the same feature, or both need none."""

    def __init__(self, needs: Iterable[tuple[int, frozenset[str]]]) -> None:
        """``needs`` has each instruction's signature and features."""
        self._by_signature: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._totals: Counter[str] = Counter()
        for (signature, features), count in Counter(needs).items():
            for feature in features or ("",):
                self._by_signature[signature][feature] += count
                self._totals[feature] += count

    def among(self, signatures: Iterable[int]) -> Counter[str]:
        """How many instructions with these signatures need each feature."""
        counts: Counter[str] = Counter()
        for signature in signatures:
            counts.update(self._by_signature[signature])
        return counts

    def covered(self, features: Collection[str], bare: Mapping[str, int]) -> float:
        """The share of peers that a model covers, for the feature that it knows least.

        ``bare`` is what `among` counts for the signatures that the model leaves out.
        """
        return min(1 - bare[name] / self._totals[name] for name in features or ("",))
