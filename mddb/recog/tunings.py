"""Reads a GCC CPU's *tuning*: the C globals that ``-mtune`` sets, including struct fields."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import target_of
from mddb.description.place import Place
from mddb.description.port_code import EVERY_CPU, tuning_of
from mddb.port_c.interpreter import Interpreter, Program
from mddb.port_c.paths import Path, sole_result
from mddb.port_c.values import Code, Struct, Value
from mddb.recog.port import port_of

# The deepest nesting of macros or structs that is followed.
_DEEPEST = 6


class TuningField(NamedTuple):
    """A field of a tuning's struct.

    ``value`` is a number, text (for flag names or an array), or None if unknown.
    ``written`` is the C text of the field's initialiser.
    """

    value: int | float | str | None
    written: str | None
    place: Place


def program(db: Reader, source_id: int, cpu: str) -> Program:
    """The port's C definitions, plus the globals that the CPU's tuning sets."""
    return _program(db, source_id, port_of(db, source_id).definition(tuning_of(cpu)))


def tuning_fields(db: Reader, source_id: int, cpu: str) -> Mapping[str, TuningField]:
    """A CPU's tuning fields, in declaration order. Nested fields have names such as ``a.b``."""
    settings = port_of(db, source_id).definition(tuning_of(cpu))
    return _tuning_fields(db, source_id, settings) if settings else {}


def _program(db: Reader, source_id: int, settings: Code) -> Program:
    stored = port_of(db, source_id).definition
    lists = filter(None, (stored(tuning_of(EVERY_CPU)), settings))
    values = {name: code for each in lists for _, name, code in each[1:]}
    return lambda name: values[name] if name in values else stored(name)


@remembered
def _tuning_fields(db: Reader, source_id: int, settings: Code) -> dict[str, TuningField]:
    reader = _FieldReader(_program(db, source_id, settings))
    structs = (reader.value(("id", name)) for name in target_of(db, source_id).gcc_tuning.shown)
    return {
        name: field
        for struct in structs
        if type(struct) is Struct
        for name, field in reader.fields(struct, "")
    }


class _FieldReader:
    def __init__(self, definitions: Program) -> None:
        self._program = definitions

    def value(self, code: Code) -> Value:
        def run(path: Path) -> Value:
            return Interpreter(self._program, path, {}).value(code, {})

        return sole_result(run)

    def fields(self, struct: Struct, prefix: str) -> Iterator[tuple[str, TuningField]]:
        for name, (code, line, text) in struct.fields.items():
            value = self.value(code)
            if type(value) is Struct and prefix.count(".") < _DEEPEST:
                yield from self.fields(value, f"{prefix}{name}.")
            elif type(value) is list and value and all(type(each) is Struct for each in value):
                for index, each in enumerate(value):
                    yield from self.fields(each, f"{prefix}{name}[{index}].")
            else:
                place = Place(struct.place.path, struct.place.line + line)
                shown = "NULL" if text in ("NULL", "nullptr") else self._shown(code, value)
                yield prefix + name, TuningField(shown, text or None, place)

    def _shown(self, code: Code, value: Value) -> int | float | str | None:
        if type(value) is list:
            codes = code[1:] if code[0] == "list" else value
            items = list(map(self._shown, codes, value))
            return None if None in items else "{" + ", ".join(map(str, items)) + "}"
        names = set(self._names(code, 0))
        if None not in names:
            # Show flags by name, since their numbers differ between releases. Omit names whose
            # value is 0, unless there are no others.
            flags = [name for name in names if self.value(("id", name)) != 0]
            return " | ".join(sorted(filter(None, flags or names)))
        if isinstance(value, int):
            return int(value)
        return value if type(value) in (str, float) else None

    def _names(self, code: Code, depth: int) -> Iterator[str | None]:
        """The names in ``A | B | ...``, with macros expanded. Any other operand yields None."""
        match code if depth < _DEEPEST else None:
            case ("|", left, right):
                yield from self._names(left, depth)
                yield from self._names(right, depth)
            case ("cast", _, inner):
                yield from self._names(inner, depth)
            case ("call", name, argument) if _only_casts(self._program(name)):
                yield from self._names(argument, depth)
            case ("id", name):
                inner = set(self._names(self._program(name), depth + 1))
                yield from [name] if None in inner else inner
            case _:
                yield None


def _only_casts(macro: Code) -> bool:
    match macro:
        case ("macro", (parameter,), ("id", name) | ("cast", _, ("id", name))):
            return bool(name == parameter)
    return False
