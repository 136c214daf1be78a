"""CPU features, and the features that each CPU has.

An instruction's *requirement* is the condition under which a CPU has the instruction. It is an
`Expr` of ``and``, ``ior`` and ``not`` over two kinds of leaf. A ``feature`` leaf names a `Feature`.
A ``match_test`` leaf is C or C++ that mddb cannot evaluate.
"""

from typing import NamedTuple

from mddb.description.expr import Expr
from mddb.description.place import Place


class Feature(NamedTuple):
    """A feature, named as on the command line: ``sve2``.

    implies   the features that this one implies directly
    mode      true for a mode, like Thumb, which is chosen for each compilation; a CPU that lists
              the mode always has it
    optional  true if a CPU that does not list the feature may still have it
    """

    name: str
    place: Place
    implies: tuple[str, ...] = ()
    mode: bool = False
    optional: bool = False


class CpuFeatures(NamedTuple):
    """The features that an LLVM processor or a GCC ``-mtune`` name lists.

    If a CPU has no such record, its features are unknown.
    """

    cpu: str
    features: tuple[str, ...]
    place: Place


def has_feature(name: str) -> Expr:
    return Expr("feature", name)
