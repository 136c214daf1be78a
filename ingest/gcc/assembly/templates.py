"""Works out the assembly that each alternative of an insn can print, including its mnemonics.

A *%-code* is an escape in an output template, such as ``%w1`` or ``%?``.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, islice
from typing import NamedTuple

from mddb.description.instructions import Attribute, Operand, OperandChoice, Setting
from mddb.description.place import Place
from mddb.description.port_code import (
    ANY_CONDITION,
    LAST_OPERAND,
    UNKNOWN_TEXT,
    AlternativeOutput,
    Template,
)
from mddb.description.rtx import Rtx
from mddb.ingest.gcc.assembly.path_conditions import (
    Known,
    KnownOperand,
    PathCondition,
    PathConditions,
    attribute_values,
    implied_integers,
    implied_kinds,
    reads_of,
)
from mddb.ingest.gcc.assembly.printing import PrintedText, Printer
from mddb.ingest.gcc.assembly.registers import HardRegisters
from mddb.ingest.gcc.c.lowering import unescaped
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.directive import template_lines
from mddb.ingest.gcc.limits import MAX_TEMPLATES
from mddb.ingest.gcc.normalise.operand_types import Constraints, Predicates
from mddb.limits import Budget
from mddb.port_c.values import GAP, Value

# A template whose mnemonic is unknown.
HIDDEN = Template(None)

_MAX_SPELLINGS = 200
_MAX_CODES = 40
_CODE = re.compile(r"%(?:'?([A-Za-z]?)([0-9]{1,3})|(''|.))", re.DOTALL)
_BRACES = re.compile(r"%.|\{((?:%.|[^{}%])*+)\}")
_CHOICE = re.compile(r"((?:%.|[^|%])*+)\|")
# Matches what can precede an instruction: labels, directives and comments.
_LEAD_IN = r"(?:[\s;]++|[\w.$\ufffd%'=]++:|[.#@][^\n;]*+|//[^\n]*+)*+"
_PAST_MNEMONIC = re.compile(rf"{_LEAD_IN}[^\s;]++[\s;]")
_INSTRUCTION = re.compile(rf"{_LEAD_IN}([^\n;]*+)")
_COMMENT = re.compile(r"\s(?://|@|#\s|/\*).*")
_MNEMONIC = re.compile(r"([A-Za-z_][\w.\x01\x02]*+[-+]?+)(?![<\w])(?!\s*+=)")
_CODE_IN_MNEMONIC = re.compile(rf"^([A-Za-z][\w.\x02]*+)(%\d|{GAP})(?=[\w.\x02]*+\s++[^\s,])")
# The common case: a single instruction with only simple %-codes in its operands.
_PLAIN = re.compile(
    r"((?:[A-Za-z]|%v)(?:[\w.]|%\?|%[A-Za-z]\d)*+)[ \t]++(?!=)"
    r"((?:[-\w ,.:+!()\[\]{}]++|/(?![/*])|#(?!\s)|%[{}]|%'?[A-Za-z]?\d)++)\n?"
)
_LETTER = re.compile(r"%'?([A-Za-z])")
_OPERANDS = "\3"
# Placeholder characters in a mnemonic. In order, they stand for a %-code whose text is unknown, an
# operand printed inside the mnemonic, and the condition of a cond_exec.
_LEFT_OUT, _OPERAND, _CONDITION = "\0\1\2"
_IN_MNEMONIC = str.maketrans({_OPERAND: LAST_OPERAND, _CONDITION: ANY_CONDITION})
_IN_OPERANDS = str.maketrans(dict.fromkeys([GAP, _CONDITION], UNKNOWN_TEXT))


class TemplateExpander:
    """Expands the %-codes of a template up to the end of its mnemonic, like output_asm_insn."""

    def __init__(self, printer: Printer) -> None:
        self._printer = printer
        self._facts = printer.facts
        self._expanded = cache(self._expand)
        self._codes: dict[tuple[str, str | None, int], Sequence[PrintedText] | None] = {}

    def expansions(self, text: str) -> list[tuple[Template, PathCondition]]:
        """Each way in which a template can be printed, with the condition for printing it that way.

        The ways differ in the assembler dialect, and in what the %-codes in the mnemonic print.
        """
        found = [self._in_dialect(each, n) for n, each in enumerate(self._dialects(text))]
        if all(each == found[0] for each in found[1:]):
            return found[0]
        return [
            (template._replace(dialect=dialect) if template.mnemonic else template, condition)
            for dialect, each in enumerate(found)
            for template, condition in each
        ]

    def _in_dialect(self, text: str, dialect: int) -> list[tuple[Template, PathCondition]]:
        plain = _PLAIN.fullmatch(text)
        if plain is None or not self._facts.codes.keys().isdisjoint(_LETTER.findall(plain[2])):
            return self._expanded(text, dialect)
        operands = plain[2].strip().replace("%{", "{").replace("%}", "}")
        if "%" not in plain[1]:
            return [(Template(plain[1].lower(), None, operands), ())]
        return [
            (template._replace(operands=template.operands.replace(_OPERANDS, operands)), condition)
            for template, condition in self._expanded(f"{plain[1]} {_OPERANDS}", dialect)
        ]

    def _expand(self, text: str, dialect: int) -> list[tuple[Template, PathCondition]]:
        return [
            (template, condition)
            for written, condition in islice(
                self._expansions_after("", text, dialect, 0), _MAX_SPELLINGS
            )
            for template in _templates(written)
        ]

    @cached_property
    def _has_dialects(self) -> bool | None:
        """Whether the port defines ASSEMBLER_DIALECT; None if its headers are missing."""
        program = self._printer.program
        return (
            bool(program.written("ASSEMBLER_DIALECT"))
            if program.written("REGISTER_NAMES")
            else None
        )

    def _dialects(self, text: str) -> list[str]:
        if "{" not in text or self._has_dialects is False:
            return [text] * (len(self._facts.dialects) or 1)

        def chosen(braces: re.Match[str], dialect: int) -> str:
            in_word = text[: braces.start()][-1:].isalpha()
            if braces[1] is None or not (self._has_dialects or in_word or "|" in braces[1]):
                return braces[0]
            choices = _CHOICE.findall(braces[1] + "|")
            return str(choices[dialect]) if dialect < len(choices) else ""

        return [_BRACES.sub(lambda braces, n=n: chosen(braces, n), text) for n in range(2)]  # type: ignore[misc]

    def _expansions_after(
        self, done: str, text: str, dialect: int, depth: int
    ) -> Iterator[PrintedText]:
        """Each expansion of the %-codes in ``text``, appended to the expanded prefix ``done``."""
        position, in_mnemonic = 0, True
        for code in _CODE.finditer(text):
            done += text[position : code.start()]
            position = code.end()
            in_mnemonic = in_mnemonic and not _PAST_MNEMONIC.match(done)
            values = self._values(code, dialect, in_mnemonic)
            if len(values) == 1 and not values[0].condition:
                done += values[0].text
                continue
            for value, condition in values if depth < _MAX_CODES else ():
                for whole, more in self._expansions_after(
                    done + value, text[position:], dialect, depth + 1
                ):
                    yield PrintedText(whole, condition + more)
            return
        yield PrintedText(done + text[position:], ())

    def _values(
        self, code: re.Match[str], dialect: int, in_mnemonic: bool
    ) -> Sequence[PrintedText]:
        letter, number, sign = code.groups()
        if listed := self._facts.codes.get(letter or sign):
            texts = (self._dialects(each)[dialect] for each in listed)
            return [PrintedText(each.replace("N", number or ""), ()) for each in texts]
        if sign and sign == self._facts.predicate:
            return self._printer.if_predicated(_CONDITION)
        if sign in ("{", "}") or (sign == "|" and self._has_dialects):
            return [PrintedText(sign, ())]
        if sign in ("%", "''") or letter == "" or (letter and not in_mnemonic):
            return [PrintedText(code[0], ())]
        key = letter or sign, number, dialect
        if key not in self._codes:
            values = self._printer.code(letter or sign, int(number) if number else None, dialect)
            self._codes[key] = values and [
                PrintedText(text, tuple(part for part in condition if part.reads))  # type: ignore[union-attr]
                for text, condition in values
            ]
        unknown = (_LEFT_OUT if number else "") if in_mnemonic else GAP
        return self._codes[key] or [PrintedText(unknown, ())]


def _templates(text: str) -> list[Template]:
    """The `Template` records for a text; empty if it has no mnemonic, as in ``r0 = r1 + r2``."""
    lines = [_COMMENT.sub("", each).strip() for each in _INSTRUCTION.findall(text) if each]
    if not lines:
        return []
    first, *rest = (line.replace(_LEFT_OUT, "") for line in lines)
    word = "".join(lines[0].split()[:1])
    hidden = [HIDDEN] if GAP in word or _LEFT_OUT in word else []
    texts = [first]
    if code := _CODE_IN_MNEMONIC.match(first):
        before, after = code[1], first[code.end() :]
        texts = [f"{before}{_OPERAND}{after},{code[2]}"]
        if code[2] == GAP:  # unknown text may also be empty
            texts.append(before + after)
    further = "\n".join(rest).translate(_IN_OPERANDS) or None
    return [
        Template(
            mnemonic[1].lower().translate(_IN_MNEMONIC),
            operands=mnemonic.string[mnemonic.end() :].strip().translate(_IN_OPERANDS),
            rest=further,
        )
        for mnemonic in filter(None, map(_MNEMONIC.match, texts))
    ] + hidden


_PREDICATE = Rtx(None)
_TYPE = "get_attr_type"


class AlternativeFacts(NamedTuple):
    """The parts of an alternative that the port's output code can test."""

    number: int
    predicated: bool
    operands: Sequence[Operand]
    choices: Sequence[OperandChoice]
    settings: Sequence[Setting]


class TemplateLine(NamedTuple):
    """One alternative's part of a template."""

    text: str | None
    place: Place
    alternative: AlternativeFacts


class _LineTemplates(NamedTuple):
    """The texts that one line of a template can print.

    ``possible``: the texts, grouped by the condition under which they are printed.
    ``reads``: the keys of `Known` that those conditions depend on.
    ``outputs``: a cache that maps an alternative's values for ``reads`` to the line's output.
    """

    possible: Mapping[PathCondition, Sequence[Template]]
    reads: tuple[int | str, ...]
    outputs: dict[tuple[Value, ...], AlternativeOutput]


@lru_cache(maxsize=256)
def lines_of(template: str | None, count: int) -> Sequence[str | None]:
    """The part of a template that belongs to each of ``count`` alternatives."""
    if template is None or not template.startswith("@"):
        return [template] * count
    lines = template_lines(template)
    return lines * count if len(lines) == 1 else [*lines[:count], *[None] * (count - len(lines))]


class TemplateReader:
    """Works out the assembly that each alternative can print.

    ``lines[instruction][alternative]`` is an alternative's line of the template. Two alternatives
    share a cached result if they have the same line and agree on every fact that the line tests.
    """

    def __init__(
        self,
        lines: Sequence[Sequence[TemplateLine]],
        program: CProgram,
        constraints: Constraints,
        predicates: Predicates,
        attributes: Mapping[str, Attribute],
    ) -> None:
        self.program = program
        self.registers = HardRegisters(program, constraints)
        self._lines = lines
        self._predicates = predicates
        self._attributes = attributes
        self._conditions = PathConditions(program)
        self._printer = Printer(program, self._conditions)
        self._expansions = cache(TemplateExpander(self._printer).expansions)
        self._implied = cache(lambda each: (implied_kinds(each), implied_integers(each)))
        self._of_line = cache(self._read)

    def outputs(self) -> list[AlternativeOutput]:
        budget, outputs = Budget(MAX_TEMPLATES), []
        for text, place, alternative in chain.from_iterable(self._lines):
            outputs.append(output := self._output(text, alternative))
            budget.spend(len(output.templates), place)
        return outputs

    def is_sequence(self, instruction: int, alternative: int) -> bool:
        """Whether an alternative's C code prints several instructions on every known path."""
        text, _, facts = self._lines[instruction][alternative]
        templates = self._output(text, facts).templates if text and text.startswith("*") else ()
        shown = [each for each in templates if each.mnemonic]
        return bool(shown) and all(each.rest not in (None, UNKNOWN_TEXT) for each in shown)

    def _output(self, line: str | None, alternative: AlternativeFacts) -> AlternativeOutput:
        if line is None:
            return AlternativeOutput()
        read = self._of_line(line)
        key = tuple([self._fact(each, alternative) for each in read.reads])
        if key not in read.outputs:
            known = dict(zip(read.reads, key, strict=True))
            types: dict[Template, set[str]] = {}
            for condition, possible in read.possible.items():
                kinds = self._implied(condition)[0].items()
                fits = all(known[number].kinds & each for number, each in kinds)
                if fits and self._conditions.may_hold(condition, known):
                    if condition and (implies := self._implications(condition, known)):
                        possible = [each._replace(implies=implies) for each in possible]
                    possible_types = self._types(condition, known)
                    for template in possible:
                        types.setdefault(template, set()).update(possible_types)
            all_types = known.get(_TYPE) or set()
            templates = dict.fromkeys(
                each if possible_types == all_types else _for_types(each, possible_types)
                for each, possible_types in types.items()
            )
            read.outputs[key] = AlternativeOutput(_mnemonics(templates), tuple(templates))
        return read.outputs[key]

    def _types(self, condition: PathCondition, known: Known) -> Iterable[str]:
        """The values of the ``type`` attribute for which the condition can hold."""
        every: frozenset[str] = known.get(_TYPE) or frozenset()
        if len(every) < 2:
            return every
        may_hold = self._conditions.may_hold
        return [each for each in every if may_hold(condition, {**known, _TYPE: frozenset([each])})]

    def _read(self, line: str) -> _LineTemplates:
        in_c = line.startswith("*")
        printed = self._printer.template(line[1:]) if in_c else [PrintedText(unescaped(line), ())]
        possible: dict[PathCondition, list[Template]] = {}
        for text, condition in printed:
            for template, more in self._expansions(text):
                possible.setdefault(condition + more, []).append(template)
        reads = dict.fromkeys(each for condition in possible for each in reads_of(condition))
        return _LineTemplates(possible, tuple(reads), {})

    def _fact(self, key: int | str, alternative: AlternativeFacts) -> Value:
        if isinstance(key, int):
            return self._operand(key, alternative)
        if key == "which_alternative":
            return alternative.number
        if key == "current_insn_predicate":
            return _PREDICATE if alternative.predicated else 0
        name = key.removeprefix("get_attr_")
        value = next((each.value for each in alternative.settings if each.attribute == name), None)
        if value is None and name in self._attributes:
            value = self._attributes[name].default
        return attribute_values(name, value, alternative.number)

    def _operand(self, number: int, alternative: AlternativeFacts) -> KnownOperand:
        choices = {choice.number: choice for choice in alternative.choices}
        operand = next((each for each in alternative.operands if each.number == number), None)
        if operand is None:
            return KnownOperand()
        if operand.kind == "match_operator":
            codes = self._predicates.accepted(operand.predicate or "").codes
            return KnownOperand(operand.type, codes=tuple(sorted(codes)) if codes else None)
        choice = choices[number]
        tied = choices.get(number if choice.same_as is None else choice.same_as, choice)
        return KnownOperand(operand.type, choice.kinds, self.registers.allowed_by(tied.constraint))

    def _implications(self, condition: PathCondition, known: Known) -> str | None:
        """The facts about operands that a path's condition implies, as JSON.

        For example, the path that prints ``addsd`` implies that the operator is ``plus``. The path
        that prints ``inc`` implies that the addend is 1.
        """
        kinds_of, integers = self._implied(condition)
        implied: dict[int, object] = {
            number: {"kinds": kinds & known[number].kinds}
            for number, kinds in kinds_of.items()
            if known[number].kinds & ~kinds
        }
        implied |= integers
        for number, facts in known.items():
            if isinstance(number, int) and facts.codes and number in reads_of(condition):
                codes = [
                    code
                    for code in facts.codes
                    if self._conditions.may_hold(
                        condition, {**known, number: facts._replace(codes=(code,))}
                    )
                ]
                if 0 < len(codes) < len(facts.codes):
                    implied[number] = codes
        return json.dumps(implied, sort_keys=True) if implied else None


def _for_types(template: Template, types: Iterable[str]) -> Template:
    implied = json.loads(template.implies or "{}") | {"type": sorted(types)}
    return template._replace(implies=json.dumps(implied, sort_keys=True))


def _mnemonics(templates: Mapping[Template, None]) -> tuple[str, ...]:
    """The templates' mnemonics. One that ends in a dot or a size suffix is also listed without it.

    A last letter counts as a size suffix if another dialect prints the mnemonic without it.
    """
    names = [each.mnemonic for each in templates if each.mnemonic]
    if len(names) == 1 and names[0][-1] != ".":
        return (names[0],)
    shorter = {each.mnemonic for each in templates if each.dialect}
    found: list[str] = []
    for name in names:
        found += [name[:-1], name] if name[-1] == "." or name[:-1] in shorter else [name]
    return tuple(dict.fromkeys(found))
