"""Finds llvm-mc, has it assemble a file's lines, and parses what ``--show-inst`` prints."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from mddb.description.assembly import AsmLine
from mddb.errors import ToolError
from mddb.programs import how_to_install, llvm_programs
from mddb.targets import McChoice, McRewrite, Target

VARIABLE = "MDDB_MC"
FIRST_WITH_REGISTER_NAMES = 22
BUNDLE = "BUNDLE"
_MOST_SECONDS = 600
_MOST_RUNS_AFTER_A_CRASH = 64

# The label that mddb puts before each statement. Input cannot clash with it, because words that
# start with a dot are rewritten or refused. Here and in _DOTTED_WORD, the lookbehind comes after
# the literal, since `re` searches faster for a pattern that starts with a literal.
_LABEL = re.compile(r"\.Lline(?<=^\.Lline)([0-9]+):.*\n", re.MULTILINE)
_ERROR = re.compile(r"^<stdin>:([0-9]+):[0-9]+: (error|note): (.*)", re.MULTILINE)
_COMPLAINT = re.compile(r"error:? *(.+?)(?:, see --version.*)?$", re.MULTILINE | re.IGNORECASE)
_INSTRUCTION = re.compile(r"<MCInst #?([0-9]+)(?: (\w+))?")
_OPERAND = re.compile(r"<MCOperand (?!Inst:)(\w+:[^>\n]*)")
_NOT_CODE = re.compile(r"\s(?:#|//|@|;|!|\|)\s.*|^\s*\..*", re.MULTILINE)
_LAST_COMMENT_LINE = re.compile(r"(?<=>\n)(?! )")


class McInst(NamedTuple):
    """An instruction as ``--show-inst`` prints it.

    opcode    the opcode's number
    name      the opcode's name; None inside a bundle
    operands  texts such as ``Reg:X0``
    printed   the assembly that llvm-mc prints
    bundle    the opcode of the enclosing BUNDLE, if any
    """

    opcode: int
    name: str | None
    operands: tuple[str, ...]
    printed: str
    bundle: int | None = None


class McOutput(NamedTuple):
    """The instructions that llvm-mc assembles from one statement, or else its error."""

    instructions: tuple[McInst, ...] = ()
    error: str | None = None


class McStatement(NamedTuple):
    """A statement for llvm-mc, after the ``directives`` that mddb adds to set its state."""

    directives: tuple[str, ...]
    text: str


class SetupError(Exception):
    """llvm-mc rejects its command-line arguments, whatever the input."""


def programs(release: int | None, named: str | None) -> Iterator[str]:
    """The llvm-mc programs to try.

    If the user names a program, only that is tried. Otherwise the source's release comes first, and
    then the others, newest first.
    """
    if named := named or os.environ.get(VARIABLE):
        path = shutil.which(named)
        if path is None:
            raise ToolError(f"there is no program {named} to use as llvm-mc")
        yield path
        return
    matching = shutil.which(f"llvm-mc-{release}")
    if matching:
        yield matching
    others = [each for each in llvm_programs("llvm-mc") if each.path != matching]
    if not matching and not others:
        raise ToolError(
            "assembly for LLVM needs llvm-mc, and none is on PATH: install it "
            f"({how_to_install(release or FIRST_WITH_REGISTER_NAMES)}), "
            f"or name one with --mc or ${VARIABLE}"
        )
    yield from (each.path for each in sorted(others, key=lambda each: each.release != release))


def _outputs(
    program: str, arguments: Sequence[str], statements: Sequence[McStatement]
) -> list[McOutput]:
    """llvm-mc's output for each statement. If llvm-mc crashes, bisection finds the statement."""
    command = program, "--show-inst", *arguments
    outputs = _run(command, tuple(statements))
    if isinstance(outputs, list):
        return outputs
    if isinstance(failure := _run(command, ()), str):
        raise SetupError(failure)
    results: list[McOutput] = []
    pending = [tuple(statements)]
    for _ in range(_MOST_RUNS_AFTER_A_CRASH):
        if not pending:
            break
        part = pending.pop()
        outputs = _run(command, part)
        if isinstance(outputs, list):
            results += outputs
        elif len(part) == 1:
            results.append(McOutput(error=f"llvm-mc: it crashed: {outputs}"))
        else:
            pending += part[len(part) // 2 :], part[: len(part) // 2]
    untried = McOutput(error="llvm-mc: it crashed on too many lines")
    return results + [untried] * (len(statements) - len(results))


@lru_cache(maxsize=16)  # a question about several CPUs repeats the same run
def _run(command: tuple[str, ...], statements: tuple[McStatement, ...]) -> list[McOutput] | str:
    """An output for each statement, or an error message if llvm-mc stopped early."""
    lines: list[str] = []
    at_line = {}
    for index, (directives, text) in enumerate((*statements, McStatement((), ""))):
        if not index or directives != statements[index - 1].directives:
            lines += directives
        lines += f".Lline{index}:", text
        at_line[len(lines)] = index
    done = _call(command, "\n".join(lines) + "\n")
    _, *parts = _LABEL.split(done.stdout)
    printed = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    if len(statements) not in printed:
        complaint = _COMPLAINT.search(done.stderr)
        return complaint[1] if complaint else f"it ended with status {done.returncode}"
    errors = _errors(done.stderr, at_line)
    parsed = {text: _parsed(text) for text in {"", *printed.values()}}
    return [
        McOutput(error=f"llvm-mc: {errors[n]}") if n in errors else parsed[printed.get(n, "")]
        for n in range(len(statements))
    ]


def _call(command: Sequence[str], text: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_MOST_SECONDS,
            check=False,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        )
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise ToolError(f"{command[0]} took more than {_MOST_SECONDS} seconds") from None


def _errors(stderr: str, at_line: dict[int, int]) -> dict[int, str]:
    """Each statement's first error, with the notes on it."""
    errors: dict[int, str] = {}
    notes: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for line, kind, message in _ERROR.findall(stderr):
        if (index := at_line.get(int(line))) is None:
            continue
        if kind == "error":
            errors.setdefault(index, message.strip())
        else:
            notes[index][message.strip()] = None
    return {
        index: f"{message.rstrip(':')}: {'; '.join(notes[index])}" if index in notes else message
        for index, message in errors.items()
    }


def _parsed(output: str) -> McOutput:
    instructions = []
    for part in _LAST_COMMENT_LINE.split(output) if output.count("<MCInst #") > 1 else [output]:
        code, *fields = _INSTRUCTION.split(part)
        printed = " ".join(_NOT_CODE.sub("", code).split())
        bundle = None
        for opcode, name, rest in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if name == BUNDLE:
                bundle = int(opcode)
            else:
                operands = tuple(_OPERAND.findall(rest))
                instructions.append(McInst(int(opcode), name, operands, printed, bundle))
    return McOutput(
        (*instructions,), None if instructions else "llvm-mc finds no instruction in it"
    )


_MOST_CHARACTERS = 2000

# The symbol that replaces any name which llvm-mc would refuse. Names do not affect timing.
_SYMBOL = "mddb_symbol"

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_CHARACTER = re.compile(r"'([^\\'])'?")
_COMMENT = re.compile(r"/\*.*?\*/")
_OPENER = re.compile(r"""["']|/\*""")
_DOTTED_WORD = re.compile(r"\.(?<![\w)\]]\.)(?=[A-Za-z_])", re.ASCII)
_NUMBERED_LABEL = re.compile(r"(?<=[ ,(])[0-9]+[bf](?=$|\)|@)")
# A disassembler's `4005d0 <main+0x20>`.
_NAMED_ADDRESS = re.compile(r"(?<=[ ,])(?:#?(?:0x)?[0-9a-f]+ ?)?<[^<=].*>$")
_BARE_ADDRESS = re.compile(r"(?<=[ ,])#?(?:0x)?[0-9a-f]+$")


class _UnfitError(Exception):
    """The line cannot be given to llvm-mc."""


def _statement_text(text: str, rewrites: Sequence[McRewrite] = ()) -> str:
    """A line rewritten for llvm-mc so that it can only be an instruction, never a directive.

    Every directive starts with a dot, so words that start with a dot are rewritten or refused. That
    rules out macros too. Quoted strings are replaced, so that no file can be named.
    """
    if len(text) > _MOST_CHARACTERS:
        raise _UnfitError(f"it is longer than the limit of {_MOST_CHARACTERS:,} characters")
    if len(text.strip().splitlines()) > 1:
        raise _UnfitError("it has more than one line")
    if _OPENER.search(text):
        text = _COMMENT.sub(" ", _QUOTED.sub(_SYMBOL, text))
        text = _CHARACTER.sub(lambda found: str(ord(found[1])), text)
    text = " ".join(text.split())
    if _DOTTED_WORD.match(text):
        raise _UnfitError("it is a directive, not an instruction")
    for pattern, replacement, unless in rewrites:
        if re.search(pattern, text) and not (unless and re.search(unless, text)):
            text = re.sub(pattern, replacement, text)
    if text.endswith(">"):
        text = _NAMED_ADDRESS.sub(_SYMBOL, text)
    text = _NUMBERED_LABEL.sub(_SYMBOL, text)
    if not (text.isascii() and text.isprintable()):
        odd = next(each for each in text if not (each.isascii() and each.isprintable()))
        raise _UnfitError(f"it has the character U+{ord(odd):04X}, which no assembler takes")
    if unclosed := _OPENER.search(text):
        raise _UnfitError(f"its {unclosed[0]} is not closed")
    return _DOTTED_WORD.sub(f"{_SYMBOL}.", text)


def _with_symbolic_target(text: str) -> str:
    """The statement with a symbol in place of a last operand that is a hexadecimal address."""
    return _BARE_ADDRESS.sub(_SYMBOL, text)


class McAssembler:
    """Assembles a file's lines with one llvm-mc, in a mode inferred from the lines and the CPU.

    A *setup* is a set of llvm-mc arguments, such as a triple. Lines that one setup rejects are
    tried with the next. ``takes_address`` tests whether an instruction has a code address as an
    operand.
    """

    def __init__(
        self,
        target: Target,
        cpu: str | None,
        features: Sequence[str] | None,
        takes_address: Callable[[McInst], bool],
        program: str,
    ) -> None:
        self._program = program
        self._mc = target.llvm_mc
        self._triple = McChoice(f"-triple={''.join(target.name.split())}")
        self._cpu = cpu
        self._features = features
        self._takes_address = takes_address

    def assemble(self, lines: Sequence[AsmLine]) -> list[McOutput]:
        """Each line's instructions or error. Raises SetupError if no setup works."""
        texts, unfit = self._texts(lines)
        code = "\n".join(dict.fromkeys(texts))
        statements = self._statements(lines, texts, code)
        outputs: dict[int, McOutput] = dict(unfit)
        rejected = [index for index in range(len(lines)) if index not in unfit]
        refusals = []
        for arguments in self._setups(lines[0].directives if lines else (), code):
            if not rejected:
                break
            try:
                attempt = self._attempt(arguments, statements, rejected)
            except SetupError as refusal:
                refusals.append(refusal)
                continue
            for index in rejected:
                if attempt[index].instructions or index not in outputs:
                    outputs[index] = attempt[index]
            rejected = [index for index in rejected if not outputs[index].instructions]
        if len(outputs) < len(lines):
            raise refusals[0]
        return [outputs[index] for index in range(len(lines))]

    def _texts(self, lines: Sequence[AsmLine]) -> tuple[list[str], dict[int, McOutput]]:
        prepared = cache(lambda text: _statement_text(text, self._mc.rewrites))
        texts, unfit = [], {}
        for index, line in enumerate(lines):
            try:
                texts.append(prepared(line.text))
            except _UnfitError as error:
                texts.append("")
                unfit[index] = McOutput(error=str(error))
        return texts, unfit

    def _statements(
        self, lines: Sequence[AsmLine], texts: Sequence[str], code: str
    ) -> list[McStatement]:
        settings = self._mc.settings.values()
        usual = [_inferred(choices, code, self._features) for choices in settings]

        @cache
        def own_directives(in_force: tuple[str, ...]) -> tuple[str, ...]:
            chosen = (_by_directive(r, in_force) or u for r, u in zip(settings, usual, strict=True))
            return (*self._mc.preamble, *(choice.use for choice in chosen))

        directives = (own_directives(line.directives) for line in lines)
        return list(map(McStatement, directives, texts))

    def _setups(self, directives: Sequence[str], code: str) -> Iterator[list[str]]:
        choices = self._mc.setups or [self._triple]
        first = _by_directive(choices, directives) or _inferred(choices, code, self._features)
        values = {}
        if self._cpu:
            values["cpu"] = self._cpu
        if self._features:
            values["features"] = ",".join(f"+{name}" for name in self._features)
        for setup in (first, *(each for each in choices if each is not first)):
            try:
                arguments = [word.format_map(values) for word in setup.use.split()]
            except KeyError:  # the setup needs a known CPU
                continue
            yield arguments

    def _attempt(
        self, arguments: Sequence[str], statements: list[McStatement], wanted: Sequence[int]
    ) -> list[McOutput]:
        """Assemble with one setup, and retry rejected lines with a symbol in place of an address.

        All lines are passed, not just those in ``wanted``, since a line may depend on an earlier
        IT.
        """
        outputs = _outputs(self._program, arguments, statements)
        changed = {
            index: text
            for index in wanted
            if not outputs[index].instructions
            and (text := _with_symbolic_target(statements[index].text)) != statements[index].text
        }
        if changed:
            again = [s._replace(text=changed.get(n, s.text)) for n, s in enumerate(statements)]
            for index, output in enumerate(_outputs(self._program, arguments, again)):
                if index in changed and any(map(self._takes_address, output.instructions)):
                    outputs[index] = output
        return outputs


def _by_directive(choices: Sequence[McChoice], directives: Sequence[str]) -> McChoice | None:
    """The choice that the latest relevant directive makes, if any does."""
    for directive in reversed(directives):
        text = " ".join(directive.lower().split())
        for choice in choices:
            if choice.directive and re.match(choice.directive, text):
                return choice
    return None


def _inferred(choices: Sequence[McChoice], code: str, features: Collection[str] | None) -> McChoice:
    """The choice implied by the code, else by the CPU's ``features``, else the default."""
    for choice in choices:
        if choice.text and re.search(choice.text, code, re.MULTILINE | re.IGNORECASE):
            return choice
    if features is not None:
        for choice in choices:
            lacking = choice.lacks and not any(name in features for name in choice.lacks)
            if lacking or any(name in features for name in choice.has):
                return choice
    return next((choice for choice in choices if choice.default), choices[0])
