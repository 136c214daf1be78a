"""Reads the names and classes of a port's hard registers from its headers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from operator import or_

from mddb.description.port_code import RegisterName
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.c.sources import children, first_of_type, parse, text_of
from mddb.ingest.gcc.normalise.operand_types import Constraints
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import each_path
from mddb.port_c.values import Value

_TABLES = ("ADDITIONAL_REGISTER_NAMES", "OVERLAPPING_REGISTER_NAMES")
_ROWS_OR_NAMES = re.compile('[{"#]')
_WORD = re.compile(r"[A-Za-z_]\w*")
_MAX_MACRO_DEPTH = 4
_MAX_REGISTER = 4096


class HardRegisters:
    """A port's hard registers. ``allowed`` caches the results of `allowed_by`."""

    def __init__(self, program: CProgram, constraints: Constraints) -> None:
        self._program = program
        self._facts = program.target.gcc_printing
        self._constraints = constraints
        self._classes_of = {
            each.name: each.types[0] for each in constraints.records if not each.body and each.types
        }
        self._classes_of.setdefault("r", "GENERAL_REGS")
        self._classes_of["g"] = "GENERAL_REGS"
        self.allowed: dict[str, int | None] = {}

    def names(self) -> list[RegisterName]:
        """The names of the hard registers. The name that GCC prints comes before the aliases."""
        printed = self._table(self._facts.names or "REGISTER_NAMES")
        rows: list[list[Value]] = [[name, number] for number, name in enumerate(printed)]
        rows += [row for table in _TABLES for row in self._table(table) if type(row) is list]
        names = (
            RegisterName(row[0].lower(), *map(int, row[1:]))
            for row in rows
            if len(row) in (2, 3) and type(row[0]) is str and row[0]
            if all(isinstance(x, int) and 0 <= x < _MAX_REGISTER for x in row[1:])
        )
        return list({(each.name, each.number): each for each in names}.values())

    def allowed_by(self, constraint: str) -> int | None:
        """A mask of the registers that a constraint allows under some options; None if unknown."""
        if constraint not in self.allowed:
            allowed = self._constraints.allowed(constraint)
            texts = [self._classes_of[name] for name in allowed.names if name in self._classes_of]
            masks = [mask for text in texts for mask in list(self._masks(text, 0)) or [None]]
            known = masks and None not in masks and not allowed.matches and "X" not in constraint
            self.allowed[constraint] = reduce(or_, filter(None, masks), 0) if known else None
        return self.allowed[constraint]

    def _masks(self, text: str, depth: int) -> Iterator[int | None]:
        """The register mask of each class that a C expression names, directly or through macros."""
        for word in _WORD.findall(text):
            word = self._facts.classes.get(word, word)
            if word in self._contents:
                # An empty class other than NO_REGS is filled at run time, so it is unknown.
                yield self._contents[word] or (0 if word == "NO_REGS" else None)
            elif depth < _MAX_MACRO_DEPTH and "REG" in word:
                for macro in self._program.written(word):
                    yield from self._masks(macro.replacement, depth + 1)

    @cached_property
    def _contents(self) -> dict[str, int]:
        enum = self._program.sources and self._program.sources.find("reg_class", "enum")
        listed = first_of_type(parse(enum.text), "enumerator_list") if enum else None
        members = children(listed) if listed else []
        names = [text_of(each.child_by_field_name("name")) for each in members]
        return {
            name: sum(word % 2**32 << 32 * index for index, word in enumerate(words))
            for name, words in zip(names, self._table("REG_CLASS_CONTENTS"), strict=False)
            if type(words) is list and all(isinstance(word, int) for word in words)
        }

    def _table(self, name: str) -> Sequence[Value]:
        """The rows of a C table. If it has several definitions, the longest is used.

        Headers for some operating systems redefine a table with fewer rows.
        """
        texts = (x.replacement or x.text.partition("=")[2] for x in self._program.written(name))
        if (sources := self._program.sources) is None:
            return ()
        tables = (
            sources.with_macros_expanded(each.rstrip(";"), _ROWS_OR_NAMES.search) for each in texts
        )
        text = max(tables, key=len, default="")
        code = self._program.expression(text)
        paths = each_path(lambda path: Interpreter(self._program.test, path, {}).value(code, {}), 1)
        _, table = next(paths, (None, None))
        return table if type(table) is list else ()
