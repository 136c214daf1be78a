"""Runs an insn's C output code on symbolic operands, to find every text that it can print.

Each text comes with the condition under which it is printed: see `path_conditions.py`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from mddb.description.rtx import Rtx
from mddb.ingest.gcc.assembly.path_conditions import (
    AnyPath,
    PathCondition,
    PathConditions,
    operands_in,
    symbolic_operand,
)
from mddb.ingest.gcc.c.program import CProgram
from mddb.port_c.interpreter import Interpreter, Variables, as_symbolic, equal
from mddb.port_c.paths import Path, TooHardError, UnreachableError, each_path
from mddb.port_c.rtl_library import COMPARISONS, FUNCTIONS
from mddb.port_c.values import GAP, Buffer, BufferEnd, Code, Pointer, Value, enumerator

_MAX_PATHS = 400
# The most paths followed in called functions for one template or %-code. This bounds recursion.
_MAX_PATHS_IN_CALLS = 2000
# The most second runs (see `_all_results`) for one template or %-code. They need their own limit,
# because each one restores the count of paths in called functions to its earlier value.
_MAX_SECOND_RUNS = 4
_MAX_TEXT = 2000
_OPERANDS = [symbolic_operand(number) for number in range(30)]  # MAX_RECOG_OPERANDS
_NUMBER_OF = {symbolic: number for number, symbolic in enumerate(_OPERANDS)}
_FILE = ("id", "asm_out_file")
_ALWAYS = ("id", "const_true_rtx")
_PREDICATE = ("id", "current_insn_predicate")
_PRINTS = re.compile(r"output_asm_insn|printf|fputs|putc|\bFILE\b")
_CONVERSION = re.compile(r"%[-+ #0-9.]*[lhw]*(.)", re.DOTALL)
_OPERAND_CODE = re.compile(r"%(?:([A-Za-z]?)([0-9]{1,2})|.)")


class PrintedText(NamedTuple):
    """A text and the condition under which it is printed. `GAP` marks any unknown part."""

    text: str
    condition: PathCondition


class _CallResult(NamedTuple):
    """The effects of a call on one path.

    ``value``: the return value; None if the call could not be followed to its end.
    ``printed``: the text written to the assembly file.
    ``arrays``: the final contents of each array argument.
    """

    value: Value
    printed: str
    arrays: tuple[tuple[Value, ...], ...]


class Printer:
    """Follows each path through a C output template, or through ``print_operand``."""

    def __init__(self, program: CProgram, conditions: PathConditions) -> None:
        self.program = program
        self.facts = program.target.gcc_printing
        self._conditions = conditions
        self.prints = cache(self._may_print)
        self._calls: dict[tuple[Value, ...], list[tuple[_CallResult | None, AnyPath]]] = {}
        self._paths_in_calls = self._second_runs = 0
        # The number of forks made inside each helper, and the helpers that are no longer entered.
        # A helper is a function that prints nothing, but stores through its pointer arguments.
        self.choices_in_helpers: Counter[str] = Counter()
        self.opaque_helpers: set[str] = set()
        self.lines_to_follow = 2  # A path stops at its first fork after this many printed lines.

    def template(self, statements: str) -> list[PrintedText]:
        """The templates that a C block returns or passes to ``output_asm_insn``."""
        body = self.program.statements(statements)
        self._paths_in_calls = self._second_runs = 0

        def run(path: Path) -> str:
            printing = _PrintingInterpreter(self, path)
            operands = list(_OPERANDS)
            try:
                returned = printing.result(body, {"operands": operands})
            except TooHardError:
                return printing.printed + GAP
            if returned != 0:
                printing.output_asm_insn(returned, operands)
            return printing.printed

        grouped = self._all_results(run)
        return [PrintedText(GAP if text is None else text, (cases,)) for text, cases in grouped]

    def code(self, letter: str, number: int | None, dialect: int) -> list[PrintedText] | None:
        """The texts that ``print_operand`` can print for a %-code; None unless all are known."""
        hook = self.program.definition("TARGET_PRINT_OPERAND")
        function = hook[1] if type(hook) is tuple and hook[0] == "id" else "PRINT_OPERAND"
        arguments = _FILE, 0 if number is None else symbolic_operand(number), ord(letter)
        dialects = self.facts.dialects
        self._paths_in_calls = self._second_runs = 0

        def run(path: Path) -> str:
            printing = _PrintingInterpreter(self, path)
            chosen = printing.value(("id", dialects[dialect]), {}) if dialects else 0
            printing.given["ASSEMBLER_DIALECT"] = chosen
            printing.call(function, arguments, {})
            return printing.printed

        paths = []
        for path, text in each_path(run, _MAX_PATHS):
            if text is None or GAP in text:
                return None
            paths.append((path, text))
        return [PrintedText(text, (cases,)) for text, cases in self._grouped(paths)] or None

    def _may_print(self, name: str) -> bool:
        """Whether a function or macro looks as if it may print or return text."""
        return any(
            '"' in each.text or "output" in each.replacement
            if each.kind == "macro"
            else "char *" in each.text.partition(name)[0] or bool(_PRINTS.search(each.text))
            for each in self.program.written(name)
        )

    def if_predicated(self, text: str) -> list[PrintedText]:
        """Two cases: ``text`` if the insn is in a ``cond_exec``, and the empty text otherwise."""
        return [
            PrintedText(text if truth else "", self._conditions.condition([(_PREDICATE, truth)]))
            for truth in (False, True)
        ]

    def results(
        self, name: str, arguments: Sequence[Value]
    ) -> list[tuple[_CallResult | None, AnyPath]]:
        """The possible results of a call, each with its condition. Cached by the arguments."""
        key = name, *map(_as_key, arguments)

        def run(path: Path) -> _CallResult:
            self._paths_in_calls += 1
            if self._paths_in_calls > _MAX_PATHS_IN_CALLS:
                raise TooHardError
            printing = _PrintingInterpreter(self, path)
            copies = [list(each) if type(each) is list else each for each in arguments]
            try:
                value = printing.enter(self.program.definition(name), copies, {})
            except TooHardError:
                return _CallResult(None, printing.printed, ())
            if not isinstance(value, int):
                value = value.text if type(value) is Buffer else as_symbolic(path, value)
            arrays = (each for each in copies if type(each) is list)
            kept = tuple(tuple(as_symbolic(path, x) for x in array) for array in arrays)
            return _CallResult(value, printing.printed, kept)

        if key not in self._calls:
            self._calls[key] = [(None, self._conditions.any_of([()]))]  # for recursive calls
            self._calls[key] = self._all_results(run)
        return self._calls[key]

    def _all_results(self, run: Callable[[Path], Value]) -> list[tuple[Value, AnyPath]]:
        """Each distinct result of ``run``, with its condition.

        A path may fork only until it has printed two lines. If the limit on paths is reached:

        - A second run allows forks only in the first line, so as to find all the mnemonics.
        - If a helper forked too often, it is no longer entered, and everything is run again.
        """
        outer, spent = self.choices_in_helpers, self._paths_in_calls
        self.choices_in_helpers = choices = Counter[str]()
        paths = self._paths(run, lines=2)
        ran_out = bool(paths) and paths[-1][1] is None
        cut_short = ran_out and not all(path.may_fork for path, _ in paths)
        if cut_short and self._second_runs < _MAX_SECOND_RUNS:
            self._second_runs += 1
            self._paths_in_calls = spent
            paths = self._paths(run, lines=1) + paths[:-1]
        self.choices_in_helpers = outer
        costly = {name for name, count in choices.items() if count > _MAX_PATHS}
        if ran_out and costly - self.opaque_helpers:
            self.opaque_helpers |= costly
            self._paths_in_calls = spent
            return self._all_results(run)
        return self._grouped(paths)

    def _paths(self, run: Callable[[Path], Value], lines: int) -> list[tuple[Path, Value]]:
        outer, self.lines_to_follow = self.lines_to_follow, lines
        paths = list(each_path(run, _MAX_PATHS))
        self.lines_to_follow = outer
        return paths

    def _grouped(self, paths: list[tuple[Path, Value]]) -> list[tuple[Value, AnyPath]]:
        conditions: defaultdict[Value, dict[PathCondition, None]] = defaultdict(dict)
        for path, result in paths:  # a merged path's condition is final only after all have run
            conditions[result][self._conditions.condition(path.assumed)] = None
        return [(result, self._conditions.any_of(found)) for result, found in conditions.items()]


class _PrintingInterpreter(Interpreter):
    """One run of the output code. It skips calls that neither print nor store through pointers."""

    joins_paths = True

    def __init__(self, printer: Printer, path: Path) -> None:
        super().__init__(printer.program.definition, path, printer.facts.given)
        self.printed = ""
        self._printer = printer

    def call(self, name: str, arguments: Sequence[Value], local: Variables) -> Value:
        program, facts = self._printer.program, self._printer.facts
        if name in facts.given:
            return facts.given[name]
        if name in facts.functions or name in facts.templates:
            return self._text_from_target(name, arguments)
        if name in _WRITERS and len(arguments) >= _WRITERS[name][0]:
            return _WRITERS[name][1](self, *arguments)
        if name == "GET_RTX_NAME" and arguments and type(arguments[0]) is tuple:
            return self._name_of_code(arguments[0])
        if name in FUNCTIONS or not program.written(name):
            if _FILE in arguments or (name.startswith("output_") and "lossage" not in name):
                self.write(_FILE, GAP)
            if program.definition(name) is None:
                return super().call(name, arguments, local)
            return self.opaque(name, arguments)
        changes = any(type(each) in (Pointer, Buffer, BufferEnd) for each in arguments)
        if self._printer.prints(name) or _FILE in arguments:
            if program.definition(name) == ("unknown",):
                raise TooHardError
            if (
                not changes
                and _FILE not in arguments
                and program.written(name)[0].kind == "function"
            ):
                return self._cached_call(name, arguments)
            return super().call(name, arguments, local)
        if not changes or not program.test(name) or name in self._printer.opaque_helpers:
            return self.opaque(name, arguments)
        before, _ = self.path.mark()
        result = super().call(name, arguments, local)
        self._printer.choices_in_helpers[name] += self.path.mark()[0] - before
        return result

    def _text_from_target(self, name: str, arguments: Sequence[Value]) -> str:
        """The text that `mddb.targets` lists for a function, used instead of running it."""
        facts = self._printer.facts
        listed = facts.functions.get(name) or facts.templates[name]
        text = listed[self.path.choose(len(listed))]
        if name in facts.templates:
            return re.sub(r"\$(\d)", lambda found: _text(arguments[int(found[1])]), text)
        self.output_asm_insn(text, list(arguments))
        return ""

    def opaque(self, name: str, arguments: Sequence[Value]) -> Value:
        arguments = [("id", "operands") if each == _OPERANDS else each for each in arguments]
        return super().opaque(name, arguments)

    def output_asm_insn(self, template: Value, operands: Value, *_: Value) -> Value:
        """Print a template, rewriting each %-code's index into ``operands`` as an operand number.

        ``operands`` may be a local array, whose order differs from that of the insn's operands.
        """

        def renumbered(code: re.Match[str]) -> str:
            if code[2] is None or int(code[2]) >= len(operands):
                return code[0]
            operand = operands[int(code[2])]
            if type(operand) is tuple and operand in _NUMBER_OF:
                return f"%{code[1]}{_NUMBER_OF[operand]}"
            if operand == _ALWAYS:
                return ""
            origins = operands_in(operand)
            return f"%'{code[1]}{origins[0]}" if len(origins) == 1 else GAP

        text = _text(template)
        if type(operands) is Pointer:
            holder, key = operands.holder, operands.key
            operands = holder[key:] if type(holder) is list else [holder[key]]
        if operands != _OPERANDS:
            operands = operands if type(operands) is list else [0] * len(_OPERANDS)
            text = _OPERAND_CODE.sub(renumbered, text)
        return self.write(_FILE, text + "\n", escape=False)

    def write(self, target: Value, text: str, append: bool = True, escape: bool = True) -> Value:
        self.changes += 1
        if type(target) is Buffer and not append:
            target.text = text
        elif type(target) in (Buffer, BufferEnd):
            buffer = target.buffer
            buffer.text = (buffer.text + text)[:_MAX_TEXT]
        elif target == _FILE:
            self.printed += text.replace("%", "%%") if escape else text
            self.path.may_fork = self.printed.count("\n") < self._printer.lines_to_follow
        return self.path.unknown()

    def _cached_call(self, name: str, arguments: Sequence[Value]) -> Value:
        """Fork on the cached results of a call, apply the chosen result, and return its value."""
        arrays = [each for each in arguments if type(each) is list]
        for array in arrays:
            array[:] = [x.text if type(x) is Buffer else as_symbolic(self.path, x) for x in array]
        results = self._printer.results(name, arguments)
        result, cases = results[self.path.choose(len(results))]
        self.path.assumed.append((cases, True))
        self.write(_FILE, result.printed if result else "", escape=False)
        if result is None or result.value is None:
            raise TooHardError
        for array, left in zip(arrays, result.arrays, strict=True):
            array[:] = left
        return result.value

    def _name_of_code(self, code: Code) -> str:
        if code in self.path.equals:
            return str(self.path.equals[code]).lower()
        name = COMPARISONS[self.path.choose(len(COMPARISONS))]
        self.path.assume(equal(self.path, code, enumerator(name.upper())), True)
        return name


def _as_key(value: Value) -> Value:
    """A hashable key for an argument, which compares arrays and RTL by content."""
    if type(value) is list:
        return ("list", *map(_as_key, value))
    return repr(value) if type(value) is Rtx else value


def _text(value: Value) -> str:
    return value if type(value) is str else value.text if type(value) is Buffer else GAP


def _formatted(template: Value, *values: Value) -> str:
    if template == 0:
        raise UnreachableError
    pending = iter(values)

    def converted(conversion: re.Match[str]) -> str:
        if conversion[1] == "%":
            return "%"
        value = next(pending, None)
        if not isinstance(value, int):
            return _text(value)
        return chr(value % 128) if conversion[1] == "c" else str(int(value))

    return _CONVERSION.sub(converted, _text(template))[:_MAX_TEXT]


def _concatenated(_: _PrintingInterpreter, *parts: Value) -> str:
    return "".join(_text(each) for each in parts if each != 0)[:_MAX_TEXT]


# The C output and string functions, each with its minimum argument count and its implementation.
_WRITERS: dict[str, tuple[int, Callable[..., Value]]] = {
    "output_asm_insn": (2, _PrintingInterpreter.output_asm_insn),
    "sprintf": (2, lambda run, to, *rest: run.write(to, _formatted(*rest), append=False)),
    "snprintf": (3, lambda run, to, _, *rest: run.write(to, _formatted(*rest), append=False)),
    "strcpy": (2, lambda run, to, text, *_: run.write(to, _text(text), append=False)),
    "strcat": (2, lambda run, to, text, *_: run.write(to, _text(text))),
    "fprintf": (2, lambda run, to, *rest: run.write(to, _formatted(*rest))),
    "asm_fprintf": (2, lambda run, to, *rest: run.write(to, _formatted(*rest))),
    "fputs": (2, lambda run, text, to, *_: run.write(to, _text(text))),
    "fputc": (2, lambda run, letter, to, *_: run.write(to, _formatted("%c", letter))),
    "putc": (2, lambda run, letter, to, *_: run.write(to, _formatted("%c", letter))),
    "ggc_strdup": (1, _concatenated),
    "xstrdup": (1, _concatenated),
    "concat": (1, _concatenated),
    "strlen": (1, lambda run, *_: run.path.unknown()),
}
