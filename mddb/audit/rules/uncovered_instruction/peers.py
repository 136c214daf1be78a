"""Judges whether a CPU has an instruction, by how well its model covers those of the same kind."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

# A CPU is taken to have a feature if its model covers this share of the instructions that need it,
PRESENT = 0.9
# and to lack it below this share.
ABSENT = 0.3


class Peers:
    """Instructions are peers if they need the same feature, or both need none."""

    def __init__(
        self,
        counts: Mapping[tuple[int, frozenset[str]], int],
        gaps: Mapping[int, Collection[int]],
    ) -> None:
        """``counts`` is by signature and features; ``gaps`` holds each model's bare signatures."""
        self._gaps = gaps
        self._signatures: dict[str, Counter[int]] = {}
        self._shares: dict[tuple[str, int], float] = {}
        for (signature, features), count in counts.items():
            for feature in features or ("",):
                self._signatures.setdefault(feature, Counter())[signature] += count

    def covered(self, features: Iterable[str], model_id: int) -> float:
        """The share of peers that a model covers, for the feature that it knows least."""
        return min(self._share(feature, model_id) for feature in features or ("",))

    def _share(self, feature: str, model_id: int) -> float:
        if (feature, model_id) not in self._shares:
            counts, gaps = self._signatures[feature], self._gaps.get(model_id, ())
            bare = sum(count for signature, count in counts.items() if signature in gaps)
            self._shares[feature, model_id] = 1 - bare / counts.total()
        return self._shares[feature, model_id]
