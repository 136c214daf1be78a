"""An instruction form of OSACA's: a mnemonic and the kinds of its operands."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mddb.description.timing_table import Spellings
from mddb.ingest.timing_table.yaml_tree import YamlNode
from mddb.limits import Limit

OPERANDS = Limit(8, "operands in this form")
ANY = "*"
LABEL = "label"

# The most lines in one set of spellings. More would find no further form, and take time.
_MOST_SPELLINGS = 48
_ADDRESS = ("base", "offset", "index", "scale", "pre_indexed", "post_indexed")


class OsacaOperand(NamedTuple):
    """An operand of an OSACA form.

    ``kind`` is OSACA's class. ``name`` is a register's name or prefix, or a constant's type.
    ``indexed`` is "pre" or "post" for an address that is written back, and "" for a plain one.
    ``address`` has the fields by which OSACA tells addresses apart.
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
        """Whether OSACA matches this operand to all the assembly that ``other`` stands for.

        The rule is _check_operands in its hw_model.py, which ignores lanes, masks and predication.
        """
        return self.kind == other.kind and all(a in (ANY, b) for a, b in self._compared(other))

    def overlaps(self, other: "OsacaOperand") -> bool:
        """Whether one piece of assembly can be both operands, as a label can be an address."""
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
        """Whether each operand covers that of another form of the same mnemonic and length."""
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
    """The sets of lines to try in turn, each cut to `_MOST_SPELLINGS` distinct lines."""
    return (tuple(dict.fromkeys(islice(lines, _MOST_SPELLINGS))) for lines in sets)


def _operand(node: YamlNode) -> OsacaOperand:
    def field(key: str) -> str:
        inner = node.get(key)  # a register in an address may be written out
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
