"""Runs C that has been lowered to nested tuples. Unknown values are kept symbolic (`values.py`).

An expression is a number, a string, ``("id", name)``, ``("call", name, *arguments)``, ``("cast",
type, value)`` or ``(operator, *operands)``. Every conversion is an explicit cast.
A statement is ``(keyword, ...)``; the method that runs it shows its fields. A traced statement's
last field is its line number, relative to the start of its function.
A definition is ``("function", parameters, body, path, line)``, ``("macro", parameters,
expression)``, or an expression.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple

from mddb.description.place import Place
from mddb.description.rtx import Rtx
from mddb.port_c.arithmetic import (
    ANY_INTEGER,
    ANY_TYPE,
    BINARY,
    COMPARISONS,
    RESULT_TYPES,
    AnyInteger,
    calculate,
    common_type,
    converted,
    type_of,
)
from mddb.port_c.paths import Path, TooHardError, UnreachableError
from mddb.port_c.rtl_library import CONSTANTS, FUNCTIONS
from mddb.port_c.values import (
    GAP,
    Buffer,
    BufferEnd,
    Code,
    Fields,
    Function,
    Name,
    Pointer,
    Struct,
    Value,
    enumerator,
    nodes_of,
    undeclared,
)

_NUMBERS = (int, float)


def binary(path: Path, op: str, left: Value, right: Value) -> Value:
    left, right = _settled(path, left), _settled(path, right)
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        return _or_unknown(path, calculate(op, left, right))
    if op == "+" and type(left) in (Buffer, BufferEnd):
        return BufferEnd(left) if type(left) is Buffer and right != 0 else left
    if op == "+" and type(left) is str and is_test(right):
        right = int(path.decide(right))
    if op == "+" and type(left) is str and isinstance(right, int) and right >= 0:
        return left[right:]
    if op in ("+", "-") and type(left) in (list, Pointer) and isinstance(right, int):
        array, start = (left, 0) if type(left) is list else (left.holder, left.key)
        if type(array) is list and 0 <= (index := BINARY[op](start, right)) < len(array):
            return Pointer(array, index)
    _forget_pointee(path, left)  # the resulting pointer may later be written through
    return (op, as_symbolic(path, left), as_symbolic(path, right))


def equal(path: Path, left: Value, right: Value) -> Value:
    left, right = _settled(path, left), _settled(path, right)
    if type(left) is not tuple and type(right) is tuple:
        left, right = right, left
    if type(left) is tuple:
        # C's usual conversions do not change a number in this range, so its type can be dropped.
        if isinstance(right, int) and 0 <= right < 2**31:
            return ("==", left, int(right)) if right else ("!", left)
        right = enumerator(right.text) if type(right) is Name else as_symbolic(path, right)
        return 1 if left == right else ("==", left, right)
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        return _or_unknown(path, calculate("==", left, right))
    kinds = {type(left), type(right)}
    if kinds == {Name}:
        same = left.text == right.text
        return int(same) if same or left.declared or right.declared else path.unknown()
    if Name in kinds or (kinds & {Pointer, Struct, list, Rtx} and 0 not in (left, right)):
        return 1 if left is right else path.unknown()
    return int(left == right)


def cast(path: Path, kind: str, value: Value) -> Value:
    """The value converted to ``kind``: an arithmetic type, or `ANY_TYPE` if that is not known."""
    if isinstance(value, _NUMBERS):
        return _or_unknown(path, converted(kind, value))
    if kind == "bool":
        return value if is_test(value) else negation(path, negation(path, value))
    if type(value) is not tuple or kind in (ANY_TYPE, ANY_INTEGER):
        return _copy(value) if type(value) is Fields else value
    if kind == "int" and is_test(value):
        return value
    return ("cast", kind, value)


def negation(path: Path, value: Value) -> Value:
    truth = path.truth(value)
    return ("!", value) if truth is None else int(not truth)


def is_test(value: Value) -> bool:
    """Whether the value is symbolic and can only be 0 or 1."""
    if type(value) is not tuple:
        return False
    if value[0] == "call":
        return bool(value[1].endswith("_P"))
    return value[0] in ("!", "==", "&&", "||") or value[0] in COMPARISONS


def as_symbolic(path: Path, value: Value) -> Value:
    """The value in a form that can be part of a symbolic value.

    A typed number becomes a cast, and a mutable value such as an array becomes unknown.
    """
    if type(value) is not int and isinstance(value, _NUMBERS):
        return ("cast", type_of(value), value if type(value) is float else int(value))
    return path.unknown() if type(value) in (list, dict, Fields, Buffer, BufferEnd) else value


def _settled(path: Path, value: Value) -> Value:
    if type(value) is tuple and path.equals and value in path.equals:
        value = path.equals[value]
        return AnyInteger(value) if type(value) is int else value
    return int(value) if type(value) is bool else value


def _or_unknown(path: Path, value: Value) -> Value:
    return path.unknown() if value is None else value


def _is_too_large(symbolic: Code) -> bool:
    return any(islice(nodes_of(symbolic), _LARGEST_SYMBOLIC, None))


def _copy(value: Value) -> Value:
    if type(value) is Fields:
        return Fields({name: _copy(each) for name, each in value.items()})
    return list(value) if type(value) is list else value


def _forget_pointee(path: Path, value: Value) -> None:
    """Make a pointer's target unknown, since code that is not run may have changed it."""
    if type(value) is Pointer:
        old = as_symbolic(path, value.holder[value.key])
        value.holder[value.key] = ("call", "changed", old, path.unknown())
        value = value.holder
    if type(value) is list:
        value[:] = [path.unknown() if isinstance(x, _NUMBERS) else x for x in value]
    elif type(value) in (Buffer, BufferEnd):
        value.buffer.text += GAP


Program = Callable[[str], Code | None]
Variables = dict[str, Value]
# How a statement exited: None if it fell through, else ("return", value) or the `break`, `continue`
# or `goto` statement.
Exit = tuple[Any, ...] | None

_MAX_DEPTH = 24
_MAX_STEPS = 5000
_MAX_TABLE = 40
_LARGEST_SYMBOLIC = 300
# The most branches on unknown values that one ``while (1)`` may take before the run gives up.
_MAX_GUESSES_IN_LOOP = 16


class TraceEntry(NamedTuple):
    """A statement that was executed.

    ``kind``: ``if``, ``switch``, ``=`` or ``return``.
    ``target``: for an assignment, the code of its left side.
    ``value``: the value that was tested, assigned or returned.
    """

    kind: str
    function: str
    place: Place
    target: Code
    value: Value


class Interpreter:
    """Runs C along one `Path`, which decides each branch on an unknown value.

    ``program``: a function that returns the definition of a name.
    ``given``: the values of the known global variables.
    ``changes``: a count of the side effects so far.
    ``origin``: the function, macro or struct that gave the latest value, and the line in it.
    ``trace``: the statements executed in the port's functions, in order.
    """

    joins_paths = False

    def __init__(self, program: Program, path: Path, given: Mapping[str, Value]) -> None:
        self.program = program
        self.path = path
        self.given = dict(given)
        self.changes = 0
        self.origin = ("", 0)
        self.trace: list[TraceEntry] = []
        self._function = ""
        self._start: Sequence[Any] = ()
        self.assigned_globals: set[str] = set()
        self._stores = 0
        self._depth = 0
        self._steps = 0

    def value(self, code: Code, local: Variables) -> Value:
        if type(code) is not tuple:
            return code
        op = code[0]
        if op in BINARY:
            return binary(self.path, op, self.value(code[1], local), self.value(code[2], local))
        return self._EXPRESSIONS[op](self, code, local)

    def call(self, name: str, arguments: Sequence[Value], local: Variables) -> Value:
        if name in ("gcc_unreachable", "abort", "fatal_insn", "output_operand_lossage"):
            raise UnreachableError
        if name in ("extract_insn", "extract_insn_cached", "extract_constrain_insn_cached"):
            self.given["recog_data"] = self._recog_data(arguments)
            return 0
        if name in FUNCTIONS:
            result = self.library(name, arguments)
            if result is None:
                return self.opaque(name, arguments)
            return cast(self.path, RESULT_TYPES[name], result) if name in RESULT_TYPES else result
        definition = self.program(name)
        if type(definition) is not tuple or self._depth > _MAX_DEPTH:
            return self.opaque(name, arguments)
        if definition[0] == "id":
            return self.call(definition[1], arguments, local)
        if definition[0] not in ("function", "macro"):
            return self.opaque(name, arguments)
        caller, self._function = self._function, name
        result = self.enter(definition, arguments, local)
        self._function = caller
        return result

    def library(self, name: str, arguments: Sequence[Value]) -> Value:
        """Call mddb's own version of a GCC function. Returns None if the result is unknown."""
        return FUNCTIONS[name](self.path, arguments)

    def enter(self, definition: Code, arguments: Sequence[Value], local: Variables) -> Value:
        kind, parameters, body, *start = definition
        bound = {name: ("unknown", name) for name in parameters}
        bound.update(zip(parameters, arguments, strict=False))
        self._depth += 1
        if kind == "macro":
            result = self.value(body, local | bound)
        else:
            outer, self._start = self._start, start
            result = self.result(body, bound)
            self._start = outer
        self._depth -= 1
        return result

    def result(self, body: Code, local: Variables) -> Value:
        """Run a function's body, and return the function's result."""
        ended = self._run(body, local)
        if ended and ended[0] == "goto":  # a goto into a nested block is not supported
            raise TooHardError
        return ended[1] if ended and ended[0] == "return" else self.path.unknown()

    def opaque(self, name: str, arguments: Sequence[Value]) -> Value:
        """A symbolic value for a call that is not run.

        The callee could change the globals assigned so far and anything that its arguments point
        to, so those become unknown.
        """
        for each in arguments:
            if type(each) in (Pointer, Buffer, BufferEnd):
                self.changes += 1
            _forget_pointee(self.path, each)
        if self.assigned_globals:
            self._forget(self.assigned_globals, self.given)
        return ("call", name, *(as_symbolic(self.path, each) for each in arguments))

    def _recog_data(self, insn: Sequence[Value]) -> Value:
        operands, types = self.library("operands_of", insn), self.library("operand_types_of", insn)
        if operands is None:
            return self.path.unknown()
        return {"operand": operands, "n_operands": len(operands), "operand_type": types}

    def _record(self, kind: str, line: Sequence[int], value: Value, target: Code = None) -> None:
        if line and self._start:
            place = Place(self._start[0], self._start[1] + line[0])
            self.trace.append(TraceEntry(kind, self._function, place, target, value))

    def _id(self, code: Code, local: Variables) -> Value:
        name = code[1]
        if name in local:
            return local[name]
        if name in self.given:
            return self.path.pick(self.given[name])
        if name in CONSTANTS:
            return CONSTANTS[name]
        definition = self.program(name)
        if definition is None:
            return undeclared(name)
        self.origin = (name, 0)
        if type(definition) is not tuple:
            return definition
        if definition[0] == "function":
            return Function(name)
        if definition[0] in ("macro", "unknown") or self._depth > _MAX_DEPTH:
            return code
        self._depth += 1
        value = self.value(definition, local)
        self._depth -= 1
        return code if type(value) is tuple else value

    def _call(self, code: Code, local: Variables) -> Value:
        return self.call(code[1], [self.value(each, local) for each in code[2:]], local)

    def _apply(self, code: Code, local: Variables) -> Value:
        """The value of a call through a function pointer, or of a method call."""
        function, *arguments = (self.value(each, local) for each in code[1:])
        if type(function) is Function:
            return self.call(function.name, arguments, local)
        self.opaque("", arguments)
        return self.path.unknown()

    def _cast(self, code: Code, local: Variables) -> Value:
        return cast(self.path, code[1], self.value(code[2], local))

    def _balanced(self, code: Code, local: Variables) -> Value:
        """The value of an arm of ``?:``, converted to the common type of both arms."""
        _, other, arm = code
        value = self.value(arm, local)
        if isinstance(value, _NUMBERS):
            return cast(self.path, common_type(type_of(value), other), value)
        return value if other == ANY_INTEGER or type(value) is not tuple else (*code[:2], value)

    def _junction(self, code: Code, local: Variables) -> Value:
        """The value of ``&&`` or ``||``. The right side runs even if the left is unknown."""
        decisive: bool = code[0] == "||"
        unknown_sides: list[Value] = []
        for side in code[1:]:
            stores = self._stores
            try:
                value = self.value(side, local)
            except UnreachableError:
                if not unknown_sides:
                    raise
                value = self.path.unknown()
            # Give up if this side had side effects although C would have short-circuited it.
            if self._stores != stores and decisive in map(self.path.decide, unknown_sides):
                raise TooHardError
            truth = self.path.truth(value)
            if truth is decisive:
                return 1 if decisive else 0
            if truth is None:
                unknown_sides.append(value)
        if len(unknown_sides) == 1:
            return ("!", ("!", unknown_sides[0]))
        return (code[0], *unknown_sides) if unknown_sides else int(not decisive)

    def _choice(self, code: Code, local: Variables) -> Value:
        _, test, then, otherwise = code
        origin = self.origin
        holds = self.path.decide(self.value(test, local))
        self.origin = origin
        return self.value(then if holds else otherwise, local)

    def _equal(self, code: Code, local: Variables) -> Value:
        left, right = self.value(code[1], local), self.value(code[2], local)
        if type(left) is Rtx and type(right) is Rtx:
            return _or_unknown(self.path, self.library("same_rtx", (left, right)))
        return equal(self.path, left, right)

    def _not(self, code: Code, local: Variables) -> Value:
        return negation(self.path, self.value(code[1], local))

    def _concatenation(self, code: Code, local: Variables) -> Value:
        parts = (self.value(each, local) for each in code[1:])
        return "".join(part if type(part) is str else GAP for part in parts)

    def _element(self, code: Code, local: Variables) -> Value:
        """An element of an array, or a field if the index is a string."""
        array, index = self.value(code[1], local), self.value(code[2], local)
        if type(array) is Pointer:
            if type(index) is not str:
                at = array if index == 0 else binary(self.path, "+", array, index)
                return at.holder[at.key] if type(at) is Pointer else self.path.unknown()
            array = array.holder[array.key]
        if type(array) is Struct:
            return array if index == 0 and not array.table else self.field(array, index)
        if type(array) is str:
            array = [*map(ord, array), 0]
        if isinstance(array, dict):
            return self.path.pick(array[index]) if index in array else self.path.unknown()
        if type(array) is not list:
            known = hasattr(array, "args") and index == 0  # `*iter` in FOR_EACH_SUBRTX
            index = int(index) if isinstance(index, int) else as_symbolic(self.path, index)
            return array if known else ("[]", as_symbolic(self.path, array), index)
        index = self._index(index, array)
        return self.path.unknown() if index is None else self.path.pick(array[index])

    def _struct(self, code: Code, local: Variables) -> Value:
        """A struct constant, whose fields are ``("field", name, expression, line, text)``."""
        kind, name, path, line, *fields = code
        return Struct(name, Place(path, line), {x[1]: x[2:] for x in fields}, kind == "table")

    def field(self, struct: Struct, name: Value) -> Value:
        if struct.table and isinstance(name, int) and name >= 0:
            name = next(islice(struct.fields, name, None), None)
        if name not in struct.fields or self._depth > _MAX_DEPTH:
            return self.path.unknown()
        code, line, _ = struct.fields[name]
        self._depth += 1
        value = self.value(code, {})
        self._depth -= 1
        self.origin = (struct.name, line)
        return value

    def _address(self, code: Code, local: Variables) -> Value:
        """The value of ``&x``. For a constant struct or a function, this is just ``x``."""
        root = code[1]
        while type(root) is tuple and root[0] == "[]":
            root = root[1]
        match root:
            case ("id" | "global", name) if name not in local:
                value = self.value(("id", name) if root is code[1] else code[1], local)
                if type(value) in (Struct, Function):
                    return value
        return self._lvalue(code[1], local)

    def _index(self, index: Value, array: list[Value]) -> int | None:
        """An index as a number, or None. An unknown index into a small array forks the path."""
        if is_test(index) or (type(index) is tuple and len(array) == 2):
            index = int(self.path.decide(index))
        if isinstance(index, int):
            return index if 0 <= index < len(array) else None
        if type(index) is str or len(array) > _MAX_TABLE or any(type(x) is tuple for x in array):
            return None
        return self.path.choose(len(array))

    def _lvalue(self, code: Code, local: Variables) -> Value:
        """A `Pointer` to an lvalue, or an unknown value if the lvalue cannot be resolved."""
        match code:
            case ("global", name) if name not in local:
                self.given[name] = self.value(("id", name), local)
                self.assigned_globals.add(name)
                return Pointer(self.given, name)
            case ("id" | "global", name):
                local.setdefault(name, ("id", name))
                return Pointer(local, name)
            case ("[]", whole, str(name)):
                return self._field_lvalue(whole, name, local)
            case ("[]", whole, index):
                return self._element_lvalue(self.value(whole, local), self.value(index, local))
            case ("call", _, rtl, *_) if type(self.value(rtl, local)) is Rtx:
                raise TooHardError  # Assigning to RTL is not supported.
        return self.path.unknown()

    def _field_lvalue(self, whole: Code, name: str, local: Variables) -> Value:
        """A pointer to a field of ``whole``, which is a struct or a pointer to one."""
        pointer = self.value(whole, local)
        if type(pointer) is not Pointer:
            pointer = self._lvalue(whole, local)
        if type(pointer) is not Pointer:
            return self.path.unknown()
        if type(pointer.holder[pointer.key]) is not Fields:
            pointer.holder[pointer.key] = Fields()
        fields = pointer.holder[pointer.key]
        fields.setdefault(name, self.path.unknown())
        return Pointer(fields, name)

    def _element_lvalue(self, array: Value, index: Value) -> Value:
        if type(array) is dict:
            raise TooHardError
        if type(array) is list:
            if (index := self._index(index, array)) is not None:
                return Pointer(array, index)
            _forget_pointee(self.path, array)
        elif type(array) in (Pointer, Buffer, BufferEnd):
            return array if index == 0 else binary(self.path, "+", array, index)
        return self.path.unknown()

    def _assignment(self, code: Code, local: Variables) -> Value:
        _, target, source, *line = code
        value, pointer = self.value(source, local), self._lvalue(target, local)
        # Drop a symbolic value that has grown too large, as happens with `x = x * x` in a loop.
        if type(value) is tuple and _is_too_large(value):
            value = self.path.unknown()
        self.changes += 1
        if type(pointer) is Pointer:
            if pointer.holder is not local:
                self._stores += 1
            pointer.holder[pointer.key] = value
        elif type(pointer) in (Buffer, BufferEnd) and value != 0:
            buffer = pointer.buffer
            buffer.text += chr(value % 128) if isinstance(value, int) else GAP
        self._record("=", line, value, target)
        return value

    def _unparsed(self, code: Code, local: Variables) -> Value:
        raise TooHardError

    _EXPRESSIONS: ClassVar[dict[str, Callable[["Interpreter", Code, Variables], Value]]] = {
        "id": _id,
        "call": _call,
        "&&": _junction,
        "||": _junction,
        "?:": _choice,
        "==": _equal,
        "!": _not,
        "concat": _concatenation,
        "[]": _element,
        "=": _assignment,
        "apply": _apply,
        "cast": _cast,
        "balanced": _balanced,
        "enumerator": lambda _, code, __: enumerator(code[1]),
        "unparsed": _unparsed,
        "table": _struct,
        "inline": lambda self, code, local: self.result(code[1], dict(local)),
        "address": _address,
        "struct": _struct,
        "list": lambda self, code, local: [self.value(each, local) for each in code[1:]],
        "array": lambda self, code, _: [self.path.unknown()] * code[1],
        "buffer": lambda _, code, __: Buffer(code[1]),
        "first": lambda self, code, local: [self.value(each, local) for each in code[1:]][0],  # noqa: RUF015
        "unknown": lambda self, code, _: code if len(code) > 1 else self.path.unknown(),
    }

    def _run(self, code: Code, local: Variables) -> Exit:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooHardError
        statement = self._STATEMENTS.get(code[0]) if type(code) is tuple else None
        if statement is None:
            self.value(code, local)
            return None
        if not (self.joins_paths and code[0] in ("if", "switch")):
            return statement(self, code, local)
        mark, changes, step = self.path.mark(), self.changes, self._steps
        ended = statement(self, code, local)
        if ended is None and self.changes == changes and _may_merge_after(code):
            self.path.join(mark, step)
        return ended

    def _block(self, code: Code, local: Variables, position: int = 1) -> Exit:
        while position < len(code):
            ended = self._run(code[position], local)
            if ended and ended[0] == "goto" and ("label", ended[1]) in code:
                position = code.index(("label", ended[1]))
            elif ended:
                return ended
            position += 1
        return None

    def _if(self, code: Code, local: Variables) -> Exit:
        _, test, then, otherwise, *line = code
        holds = self.path.decide(self.value(test, local))
        self._record("if", line, holds)
        return self._run(then if holds else otherwise, local)

    def _switch(self, code: Code, local: Variables) -> Exit:
        """Run a ``switch``. ``cases`` and ``default`` give each label's index in ``body``."""
        _, subject, cases, default, body, *line = code
        value = self.value(subject, local)
        for label, position in cases:
            if self.path.decide(equal(self.path, value, self.value(label, local))):
                default = position
                break
        self._record("switch", line, value)
        ended = self._block(body, local, default)
        return None if ended == ("break",) else ended

    def _loop(self, code: Code, local: Variables) -> Exit:
        """Run a loop.

        Once the loop's test is unknown, the body is run at most once more, and the variables that
        the loop changes become unknown.
        """
        kind, test, body, step, changed = code
        assumed = len(self.path.assumed)
        again = kind == "do" or self.path.truth(self.value(test, local))
        while again is not False:
            if test == 1 and len(self.path.assumed) > assumed + _MAX_GUESSES_IN_LOOP:
                raise TooHardError
            if again is None:
                self._forget_in_loop(changed, local)
            ended = self._run(body, local) if again or self.path.choose(2) else None
            if ended and ended[0] != "continue":
                return None if ended[0] == "break" else ended
            if again is None:
                self._forget_in_loop(changed, local)
                break
            self._run(step, local)
            again = self.path.truth(self.value(test, local))
        return None

    def _forget_in_loop(self, changed: Sequence[str], local: Variables) -> None:
        for each in list(local.values()):
            if type(each) is Pointer:
                _forget_pointee(self.path, each)
        self._forget(changed, local)
        self._forget(self.assigned_globals, self.given)

    def _forget(self, names: Iterable[str], variables: Variables) -> None:
        for name in sorted(names):
            if name in variables:
                _forget_pointee(self.path, variables[name])
                if type(variables[name]) not in (Buffer, BufferEnd):
                    variables[name] = self.path.unknown()

    def _each(self, code: Code, local: Variables) -> Exit:
        _, name, items, body = code
        values = self.value(items, local)
        if type(values) is not list:
            raise TooHardError
        for local[name] in values:
            ended = self._run(body, local)
            if ended and ended[0] != "continue":
                return None if ended[0] == "break" else ended
        return None

    def _return(self, code: Code, local: Variables) -> Exit:
        """Run a ``return``. In code generated from a predicate, it has no line number."""
        _, result, *line = code
        self.origin = (self._function, line[0] if line else 0)
        value = self.value(result, local)
        self._record("return", line, value)
        return ("return", value)

    _STATEMENTS: ClassVar[dict[str, Callable[["Interpreter", Code, Variables], Exit]]] = {
        "block": _block,
        "if": _if,
        "switch": _switch,
        "loop": _loop,
        "each": _each,
        "return": _return,
        "do": _loop,
        "label": lambda _, code, __: None,
        **dict.fromkeys(("break", "continue", "goto"), lambda _, code, __: code),
    }


def _may_merge_after(statement: Code) -> bool:
    """Whether several paths can continue past an ``if`` or ``switch``.

    Only one path continues past ``if (test) return ...`` with no ``else``.
    """
    if statement[0] != "if":
        return True
    then, otherwise = statement[2:4]
    return otherwise != ("block",) or type(then) is not tuple or then[0] != "return"
