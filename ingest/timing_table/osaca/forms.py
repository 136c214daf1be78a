"""OSACA's instruction forms. A form is a mnemonic and the kinds of its operands."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mddb.description.timing_table import Spellings
from mddb.ingest.timing_table.yaml_tree import YamlNode
from mddb.limits import Limit

OPERANDS = Limit(8, "operands in this form")
ANY = "*"
LABEL = "label"

# The limit on the example lines in one set. More lines are slower and match nothing new.
_MOST_SPELLINGS = 48
_ADDRESS = ("base", "offset", "index", "scale", "pre_indexed", "post_indexed")


class OsacaOperand(NamedTuple):
    """An operand of an OSACA form. Most fields copy OSACA's key of the same name.

    ``kind``: OSACA's ``class``, such as "register" or "memory".
    ``name``: a register's name or prefix, or an immediate's type.
    ``indexed``: "pre" or "post" for an address with writeback, "" without; None if no address.
    ``address``: the values of the `_ADDRESS` keys, which OSACA compares to match an address.
    """

    kind: str
    name: str = ""
    shape: str = ""
    lanes: str = ""
    predication: str = ""
    masked: bool = False
    offset: str = ""
    index_register: str = ""
    indexed: str | None = None
    address: tuple[str, ...] = ()

    def covers(self, other: "OsacaOperand") -> bool:
        """Whether every assembly operand that matches ``other`` also matches this operand.

        This follows _check_operands in OSACA's hw_model.py, which ignores lanes, masks and
        predication.
        """
        return self.kind == other.kind and all(a in (ANY, b) for a, b in self._compared(other))

    def overlaps(self, other: "OsacaOperand") -> bool:
        """Whether some assembly operand matches both this operand and ``other``.

        Operands of different kinds overlap only if both can be addresses with the same writeback,
        as an identifier and a memory operand can.
        """
        if self.kind != other.kind:
            return self.indexed is not None and self.indexed == other.indexed
        return all(a == b or ANY in (a, b) for a, b in self._compared(other))

    def _compared(self, other: "OsacaOperand") -> Iterator[tuple[str, str]]:
        yield self.name, other.name
        yield from zip(self.address, other.address, strict=False)
        if other.shape:
            yield self.shape, other.shape

    def __str__(self) -> str:
        if self.kind != "register":
            return self.kind + (f" {self.indexed}-indexed" if self.indexed else "")
        return self.name + (f".{self.shape}" if self.shape else "")


class OsacaForm(NamedTuple):
    mnemonic: str
    operands: tuple[OsacaOperand, ...]

    def __str__(self) -> str:
        return self.line(map(str, self.operands))

    def covers(self, other: "OsacaForm") -> bool:
        """Whether each operand covers ``other``'s.

        The mnemonics and operand counts must be equal.
        """
        return all(map(OsacaOperand.covers, self.operands, other.operands))

    def overlaps(self, other: "OsacaForm") -> bool:
        return all(map(OsacaOperand.overlaps, self.operands, other.operands))

    def line(self, operands: Iterable[str], suffix: str = "") -> str:
        return f"{self.mnemonic}{suffix} {', '.join(operands)}".strip()


def operands_of(listed: YamlNode) -> tuple[OsacaOperand, ...]:
    OPERANDS.check(len(listed.items), listed.place)
    operands = map(_operand, listed.items)
    return tuple(each for each in operands if each.name or each.kind != "register")


def spellings(*sets: Iterator[str]) -> Spellings:
    """The sets of assembly lines, each truncated to `_MOST_SPELLINGS` and without duplicates."""
    return (tuple(dict.fromkeys(islice(lines, _MOST_SPELLINGS))) for lines in sets)


def _operand(node: YamlNode) -> OsacaOperand:
    def field(key: str) -> str:
        inner = node.get(key)  # a register in an address may be a mapping with a name
        return (inner.get("name") if isinstance(inner.value, dict) else inner).text.lower()[:20]

    written_back = (when for when in ("pre", "post") if field(f"{when}_indexed") == "true")
    addresses = field("class") == "memory" or "pre_indexed" in node.fields
    return OsacaOperand(
        kind=field("class"),
        name=field("prefix") or field("name") or field("imd") or field("ccode"),
        shape=field("shape"),
        lanes=field("lanes").strip(ANY),
        predication=field("predication").strip(ANY),
        masked=field("mask") == "true",
        offset=field("offset"),
        index_register=field("index"),
        indexed=next(written_back, "") if addresses else None,
        address=tuple(map(field, _ADDRESS)) if field("class") == "memory" else (),
    )
