"""Expands GNU as macros, repeats, conditionals and symbol assignments."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from mddb.errors import InputError
from mddb.ingest.listing.preprocessor import GAS, Conditionals, SourceLine
from mddb.ingest.listing.syntax import MAX_NESTING, arguments_in

# Macro expansion stops after this many characters. Later invocations are left unexpanded, with a
# message in `SourceLine.gap`.
_MOST_EXPANDED = 2_000_000
_LABELS = re.compile(r"(?:\s*[\w.$@\\()]+:(?![\d:]))*\s*")
_FIRST_WORD = re.compile(r"([\w.$]*)\s*(.*)")
# An assignment to a symbol. Hexagon's `r0 = 1` is an instruction, and does not match.
_ASSIGNMENT = re.compile(r"(?![a-zA-Z]{1,2}\d+\b)([\w.$]+)\s*==?\s*((\w*).*)")
_REGISTER_ALIAS = re.compile(r"(\w+)\s+\.(?:req|equ|dn|qn)\s+(.*)", re.IGNORECASE)
_SYMBOL = re.compile(r"(?<![\w.%@])\.?[A-Za-z_][\w$]*")
_ONE_NAME = re.compile(r"[%$]?\w+")
_PARAMETER = re.compile(r'([\w.$]+)(?::(\w+))?(?:\s*=\s*("[^"]*"|[^\s,]*))?')
_KEYWORD = re.compile(r"(\w+)\s*=(.*)")
_REFERENCE = re.compile(r"\\(\w+|[@+]|\(\))")
# Blanks that separate a macro's arguments. Blanks next to an operator or in quotes do not.
_BLANKS = re.compile(r'(?<=[\w")\]])\s+(?=[\w"$#.]|%[a-z])(?=(?:[^"]*"[^"]*")*[^"]*$)')
_ENDS = {".macro": ".endm", ".rept": ".endr", ".rep": ".endr", ".irp": ".endr", ".irpc": ".endr"}
_AGAINST_ZERO = {
    ".if": operator.ne, ".elseif": operator.ne, ".ifne": operator.ne, ".ifeq": operator.eq,
    ".ifge": operator.ge, ".ifgt": operator.gt, ".ifle": operator.le, ".iflt": operator.lt,
}  # fmt: skip


@dataclass
class _Recording:
    """The lines between a directive such as ``.macro`` and its end."""

    directive: str
    arguments: str
    opening: SourceLine
    lines: list[SourceLine] = field(default_factory=list)
    depth: int = 1


class MacroExpander:
    """Expands statements and passes them to ``emit``.

    The statements of a macro get the line number of its invocation.
    """

    def __init__(self, path: str, emit: Callable[[SourceLine], None], expands: bool) -> None:
        self._path = path
        self._emit = emit
        self._conditionals = Conditionals(path, ".if")
        self._macros: dict[str, _Recording] = {}
        self._recording: _Recording | None = None
        self._values: dict[str, str] = {}
        self._unsure: dict[str, str] = {}
        self._computed: set[str] = set()
        self._left = _MOST_EXPANDED if expands else 0
        self._depth = 0
        self._invocations = 0
        # A warning for the rest of the current macro, set by an `.exitm` that may or may not run.
        self._gap: str | None = None
        self._exited = False  # whether the current macro has certainly run an `.exitm`

    def take(self, line: SourceLine) -> None:
        number, text, gap = line
        start = _LABELS.match(text).end()  # type: ignore[union-attr]
        word, rest = _FIRST_WORD.match(text, start).groups()  # type: ignore[union-attr]
        word, rest = word.lower(), rest.strip()
        if self._recording:
            self._record(self._recording, line, word, text[:start])
            return
        gap = gap or self._conditionals.gap or self._gap
        if start and not self._conditionals.skipping and text[:start].strip():
            self._emit(SourceLine(number, text[:start], gap))
        if self._conditional(number, word, rest) or self._conditionals.skipping:
            return
        line = SourceLine(number, text[start:], gap)
        if word in _ENDS:
            self._recording = _Recording(word, rest, line)
        elif word in self._macros and not rest.startswith("="):
            self._invoke(self._macros[word], rest, line)
        elif word == ".purgem":
            self._macros.pop(rest.lower(), None)
        elif word == ".exitm" and self._depth:
            self._gap, self._exited = gap, gap is None
        elif word == ".altmacro":
            self._left = 0
        elif word in (".endm", ".endr"):
            raise InputError(self._path, number, f"this {word} ends nothing")
        elif not self._defines(line, word, rest):
            self._emit(line)

    def finish(self) -> None:
        if body := self._recording:
            message = f"this {body.directive} has no {_ENDS[body.directive]}"
            raise InputError(self._path, body.opening.number, message)
        self._conditionals.finish()

    def with_values(self, text: str, intel: bool) -> tuple[str, str | None]:
        """An instruction with its symbols replaced by values, and a warning if one is uncertain."""
        if not (self._values or self._unsure or (intel and self._computed)):
            return text, None
        mnemonic, operands = _FIRST_WORD.match(text).groups()  # type: ignore[union-attr]
        gap = None
        for name in _SYMBOL.findall(operands):
            gap = gap or self._unsure.get(name)
            if intel and name in self._computed and not re.search(r"(?i)\[|\boffset ", operands):
                gap = f"{name} may be a constant or an address"
        replaced = _SYMBOL.sub(lambda name: self._values.get(name[0], name[0]), operands)
        return text if replaced == operands else f"{mnemonic} {replaced}", gap

    def _defines(self, line: SourceLine, word: str, rest: str) -> bool:
        """Whether the statement assigns to a symbol. If so, the value is recorded."""
        if word in (".equ", ".set", ".equiv", ".eqv") and "," in rest:
            name, value = (each.strip() for each in rest.split(",", 1))
        elif found := _REGISTER_ALIAS.match(line.text) if rest[:1] == "." else None:
            name, value = found[1], found[2].strip()
        elif found := _ASSIGNMENT.match(line.text) if rest[:1] == "=" else None:
            name, value = found[1], found[2].strip()
            if not (name[0] in ".$" or re.match(r"[.\d(~-]", value) or found[3] in self._values):
                return False
        else:
            return False
        number = self._value(value)
        resolved = self._values.get(value, value) if number is None else str(number)
        gap = line.gap or self._unsure.get(value)
        self._values.pop(name, None)
        self._unsure.pop(name, None)
        self._computed.discard(name)
        if value == ".":
            self._emit(line._replace(text=f"{name}:"))
        elif number is not None or _ONE_NAME.fullmatch(resolved):
            self._values[name] = resolved
        else:
            self._computed.add(name)
        if gap:
            self._unsure[name] = gap
        return True

    def _value(self, text: str) -> int | None:
        unsure = any(name in self._unsure for name in _SYMBOL.findall(text))
        return None if unsure else GAS.value(text, self._values)

    def _conditional(self, number: int, word: str, rest: str) -> bool:
        """Whether the statement is a directive such as ``.if``. If so, it is acted on."""
        if word.startswith(".if"):
            self._conditionals.begin(number, self._holds(word, rest))
        elif word in (".else", ".elseif"):
            self._conditionals.otherwise(number, word == ".else" or self._holds(word, rest))
        elif word == ".endif":
            self._conditionals.end(number)
        else:
            return False
        return True

    def _holds(self, word: str, rest: str) -> bool | None:
        """Whether an ``.if`` is true; None if unknown, as when ``--defsym`` may set a symbol."""
        if word in _AGAINST_ZERO:
            value = self._value(rest)
            return None if value is None else bool(_AGAINST_ZERO[word](value, 0))
        wanted = not word.startswith(".ifn")
        if word in (".ifb", ".ifnb"):
            return (not rest) == wanted
        if word in (".ifc", ".ifnc", ".ifeqs", ".ifnes"):
            first, _, second = rest.partition(",")
            return (first.strip() == second.strip()) == wanted
        defined = word.endswith("def") and rest in self._values and rest not in self._unsure
        return wanted if defined else None

    def _record(self, body: _Recording, line: SourceLine, word: str, labels: str) -> None:
        end = _ENDS[body.directive]
        if _ENDS.get(word) == end:
            body.depth += 1
        elif word.replace(".endmacro", ".endm") == end:
            body.depth -= 1
        if body.depth:
            body.lines.append(line)
            return
        body.lines.append(line._replace(text=labels))
        self._recording = None
        if body.directive != ".macro":
            self._repeat(body)
        elif name := _FIRST_WORD.match(body.arguments):
            body.arguments = name[2]
            self._macros[name[1].lower()] = body

    def _repeat(self, body: _Recording) -> None:
        number, _, gap = body.opening
        rounds: Iterable[Mapping[str, str]]
        if body.directive.startswith(".irp"):
            name, *values = _arguments(body.arguments) or [""]
            values = list("".join(values)) if body.directive == ".irpc" else values
            count, rounds = len(values), [{name: value} for value in values or [""]]
        elif (repeats := self._value(body.arguments)) is not None:
            count, rounds = repeats, ({} for _ in range(repeats))
        else:
            count, rounds = _MOST_EXPANDED + 1, []
        if not self._can_afford(count * sum(len(line.text) + 1 for line in body.lines)):
            gap, rounds = f"the {body.directive} of line {number} is read only once", [{}]
        for bindings in rounds:
            self._replay(body, bindings, None, gap)

    def _invoke(self, macro: _Recording, text: str, line: SourceLine) -> None:
        parameters = _PARAMETER.findall(macro.arguments)
        bindings = {name: default.strip('"') for name, _, default in parameters}
        pending = _arguments(text)
        for keyword in filter(None, map(_KEYWORD.match, list(pending))):
            if keyword[1] in bindings:
                bindings[keyword[1]] = keyword[2].strip()
                pending.remove(keyword.string)
        for name, kind, _ in parameters:
            taken = len(pending) if kind == "vararg" else 1
            bindings[name] = ", ".join(pending[:taken]) or bindings[name]
            del pending[:taken]
        if pending or not self._can_afford(sum(len(each.text) + 1 for each in macro.lines)):
            # Strip any leading dot, or the name would be mistaken for a directive and ignored.
            gap = f"the macro in line {line.number} is not expanded"
            self._emit(SourceLine(line.number, line.text.lstrip("."), gap))
            return
        bindings["@"] = str(self._invocations)
        self._invocations += 1
        outer, conditionals = self._gap, self._conditionals
        self._conditionals = Conditionals(self._path, ".if")
        self._replay(macro, bindings, line.number, line.gap or macro.opening.gap)
        if not self._exited:
            self._conditionals.finish()
        self._gap, self._exited, self._conditionals = outer, False, conditionals

    def _can_afford(self, characters: int) -> bool:
        if characters > self._left or self._depth >= MAX_NESTING:
            return False
        self._left -= max(characters, 0)
        return True

    def _replay(
        self, body: _Recording, bindings: Mapping[str, str], number: int | None, gap: str | None
    ) -> None:
        def value(reference: re.Match[str]) -> str:
            text = "" if reference[1] == "()" else bindings.get(reference[1], reference[0])
            return text if self._can_afford(len(text)) else reference[0]

        self._depth += 1
        for line in body.lines:
            if line.text and not self._exited:
                text = _REFERENCE.sub(value, line.text) if bindings else line.text
                self.take(SourceLine(number or line.number, text, gap or line.gap))
        self._depth -= 1


def _arguments(text: str) -> list[str]:
    listed = arguments_in(text, 0)[0] if text else []
    return [each.strip('"') for part in listed for each in _BLANKS.split(part)]
