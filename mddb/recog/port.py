"""Lazy access to a GCC port's stored registers, templates, patterns and C."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from mddb.catalog import c_code
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import target_of
from mddb.description.operand_kinds import OTHER
from mddb.description.port_code import RegisterName, Template
from mddb.description.rtx import Rtx
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import verdict
from mddb.port_c.values import Code, Value, nodes_of
from mddb.recog.rtl import read_rtl

if TYPE_CHECKING:
    from mddb.targets import GccSyntax

_LONGEST_CHAIN = 4


class InsnOperand(NamedTuple):
    """An operand in one alternative.

    ``kind``: the RTL code that declares it, such as ``match_operand``.
    ``kinds``: a mask of what it can be: register, memory and so on.
    ``same_as``: the operand that it must match, if it has a matching constraint.
    ``registers``: a mask of the hard registers that it can be in; None if unknown.
    """

    kind: str
    mode: str | None
    predicate: str | None
    constraint: str
    kinds: int
    same_as: int | None
    registers: int | None

    def tied(self, number: int) -> int:
        """The number of the operand that this one must match, or ``number`` if there is none."""
        return number if self.same_as is None else self.same_as


def is_address(operand: InsnOperand) -> bool:
    return bool(operand.kinds & OTHER) and (
        "p" in operand.constraint or "address" in (operand.predicate or "")
    )


class InsnAlternative(NamedTuple):
    """An alternative of an insn, with the insn's pattern and the alternative's operands."""

    instruction_id: int
    name: str
    number: int
    condition: str | None
    pattern_text: str | None
    operands: Mapping[int, InsnOperand]

    @property
    def pattern(self) -> Rtx | None:
        return _read_pattern(self.pattern_text) if self.pattern_text else None


_read_pattern = lru_cache(maxsize=2**15)(read_rtl)


class StoredPort:
    """A port's registers, templates and C code. ``masks`` maps constraints to register masks."""

    def __init__(self, db: Reader, source_id: int) -> None:
        self._db = db
        self._source = source_id
        self._code: dict[str, Code | None] = {}
        self._alternatives: dict[int, InsnAlternative] = {}

    @cached_property
    def syntax(self) -> "GccSyntax":
        return target_of(self._db, self._source).gcc_syntax

    @cached_property
    def registers(self) -> list[RegisterName]:
        return self._db.records(RegisterName, "assembly/register_names", source=self._source)

    @cached_property
    def masks(self) -> dict[str, int]:
        rows = self._db.rows("assembly/constraint_registers", source=self._source)
        return {text: int(mask, 16) for text, mask in rows}

    @property
    def general(self) -> int:
        return self.masks.get("r", 0)

    def register_name(self, number: int) -> str:
        names = (each.name for each in self.registers if each.number == number)
        return next(names, f"register {number}")

    def definition(self, name: str) -> Code | None:
        if name not in self._code:
            self._code[name] = c_code.stored(self._db, self._source, name)
        return self._code[name]

    def holds(self, name: str, *arguments: Value, given: Mapping[str, Value] = {}) -> bool | None:
        """Whether a C function, from the port or from GCC, returns true; None if unknown."""
        return verdict(
            lambda path: Interpreter(self.definition, path, given).call(name, arguments, {})
        )

    def constant(self, name: str) -> int | None:
        """The integer value of a macro or of a ``define_constants`` name; None if unknown."""
        code: Code = ("id", name)
        for _ in range(_LONGEST_CHAIN):
            code = self.definition(code[1]) if type(code) is tuple and code[0] == "id" else code
        return code if type(code) is int else None

    def tested_register(self, predicate: str) -> int | None:
        """The hard register that a predicate requires with ``REGNO (op) == NAME``, if any."""
        for node in nodes_of(self.definition(predicate)):
            match node:
                case ("==", ("call", "REGNO", _), ("id", name)):
                    return self.constant(name)
        return None

    def templates(self, mnemonic: str) -> list[Template]:
        """The templates that start with the mnemonic."""
        query = "assembly/templates_of_mnemonic"
        return self._db.records(Template, query, source=self._source, name=mnemonic)

    @cached_property
    def sequences(self) -> list[Template]:
        return self._db.records(Template, "assembly/sequences", source=self._source)

    def templates_of(self, name: str, alternative: int) -> list[Template]:
        """The templates of an insn. An alternative that prints nothing has an empty mnemonic."""
        query = "assembly/templates_of_insn"
        return self._db.records(
            Template, query, source=self._source, name=name, alternative=alternative
        )

    def alternative(self, alternative_id: int) -> InsnAlternative:
        if alternative_id not in self._alternatives:
            ((identity, name, index, condition, text),) = self._db.rows(
                "assembly/alternative", id=alternative_id
            )
            rows = self._db.rows("assembly/operands", id=alternative_id)
            constraints = {row[0]: row[4] for row in rows}
            operands = {}
            for number, kind, mode, predicate, constraint, kinds, same_as in rows:
                mask = self.masks.get(constraints.get(same_as, constraint))
                operands[number] = InsnOperand(
                    kind, mode, predicate, constraint, kinds, same_as, mask
                )
            self._alternatives[alternative_id] = InsnAlternative(
                identity, name, index, condition, text, operands
            )
        return self._alternatives[alternative_id]


@remembered
def port_of(db: Reader, source_id: int) -> StoredPort:
    return StoredPort(db, source_id)
