"""Finds the insns that a line of assembly can be, by matching it against output templates.

A *hole* is a %-code in a template; see `mddb.decode.gcc.syntax.Hole`.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, cast

from mddb.catalog.reader import Reader, remembered
from mddb.decode.gcc.operands import Binder, Binding
from mddb.decode.gcc.syntax import INTEL, HoleTexts, OperandParser, hole_texts, normalised
from mddb.description.operand_kinds import MEMORY, REGISTER
from mddb.description.port_code import LAST_OPERAND, UNKNOWN_TEXT, Template, condition_test
from mddb.description.rtx import Rtx
from mddb.port_c.rtlanal import effects, read, written
from mddb.port_c.values import mode_size
from mddb.recog.insns import DecodedInsn
from mddb.recog.port import InsnAlternative, InsnOperand, StoredPort, port_of
from mddb.recog.rtl import substituted

_MAX_RESPELLINGS = 12
_MNEMONIC = re.compile(r"\s*([A-Za-z_][\w.]*[-+]?)(.*)", re.DOTALL)
# An `unspec` or a memory barrier.
_SPECIAL = re.compile(r"\(unspec|\(clobber\s+\(mem")
_ONLY_LETTERS = re.compile(r"%[A-Za-z]\d+(?=\S*\s)")
# The modes that each kind of register usually holds, commonest first.
_IN_GENERAL = ("SI", "DI", "[HQ]I")
_IN_OTHERS = ("[SD]F|CC.*", r"V\d+[QHSD][IF]", "[HX]F", "VNx.*")


class LineText(NamedTuple):
    """A normalised line. ``flags`` has the values that directives imply for the port's macros."""

    mnemonic: str
    operands: str
    dialect: int
    flags: tuple[tuple[str, int], ...]

    @property
    def whole(self) -> str:
        return f"{self.mnemonic} {self.operands}".strip()


_ByOperands = Mapping[str, Sequence[Template]]
# The insns that a run of lines can be, and the length of that run.
_Span = tuple[Sequence[DecodedInsn], int]


class TemplateSearch:
    """Matches lines to the templates of one port."""

    def __init__(self, port: StoredPort) -> None:
        self.port = port
        self.parser = OperandParser(port)
        self.binder = Binder(port, self.parser)
        self._templates = cache(self._templates_of)
        self._settings = cache(self._settings_of)
        self._respellings = [(re.compile(old), new) for old, new in port.syntax.respellings]
        self._conditions: dict[tuple[object, ...], bool] = {}

    def text(self, line: str, directives: tuple[str, ...]) -> LineText:
        syntax = self.port.syntax
        found = _MNEMONIC.match(line)
        mnemonic, operands = found.groups() if found else ("", line)
        flags, declares_intel = self._settings(directives)
        text = normalised(operands)
        intel = bool(syntax.immediate) and (
            declares_intel
            or ("%" not in operands and ("[" in text or any(self.parser.named_in(text))))
        )
        return LineText(mnemonic.lower(), text, INTEL if intel else 0, flags)

    def _settings_of(self, directives: Iterable[str]) -> tuple[tuple[tuple[str, int], ...], bool]:
        """The macro values that some directives imply, and whether they select Intel syntax."""
        words = [" ".join(each.split()) for each in ("", *directives)]
        flags = {k: v for each in words for k, v in self.port.syntax.flags.get(each, {}).items()}
        return tuple(flags.items()), any(each.startswith(".intel_syntax") for each in words)

    def is_known(self, text: LineText) -> bool:
        """Whether any template has the mnemonic."""
        return any(
            self._templates(x.mnemonic, x.dialect) != ({}, {}) for x in self._spellings(text)
        )

    def single(self, text: LineText) -> list[DecodedInsn]:
        """All insns that print this line and nothing more."""
        unsized = bool(self._suffixes(text.mnemonic))
        for strict in (True, False):
            insns: list[DecodedInsn] = []
            for spelling in self._spellings(text):
                if not insns or unsized or LAST_OPERAND in spelling.mnemonic:
                    singles, _ = self._templates(spelling.mnemonic, spelling.dialect)
                    insns += self._insns(singles, spelling, (), strict)
            if insns:
                return insns
        return []

    def likeliest(self, insns: Sequence[DecodedInsn]) -> list[DecodedInsn]:
        """The insns with the fewest reasons for doubt (see `guesses`), plainest first."""
        least = min(each.guesses for each in insns)
        return sorted((each for each in insns if each.guesses == least), key=self._plainness)

    def _plainness(self, insn: DecodedInsn) -> tuple[object, ...]:
        sets = (each.args for each in effects(insn.body) if each.code == "set")
        copies_itself = any(to.code == "reg" and to == value for to, value in sets)
        return register_rank(self.port, _in_registers(insn)), len(insn.operands), copies_itself

    def with_mnemonic(self, mnemonic: str) -> list[Template]:
        """The templates, in either dialect, that print a mnemonic or GCC's spelling of it."""
        templates: list[Template] = []
        for spelling in self._spellings(LineText(mnemonic, "a,b", 0, ())):
            if not templates or LAST_OPERAND in spelling.mnemonic:
                found = self.port.templates(spelling.mnemonic)
                exact = {x.alternative_id for x in found if x.mnemonic == spelling.mnemonic}
                templates += (
                    x
                    for x in found
                    if x.mnemonic == spelling.mnemonic or x.alternative_id not in exact
                )
        for suffix in self._suffixes(mnemonic):
            templates += self.port.templates(mnemonic + suffix)
        return templates

    def _suffixes(self, mnemonic: str) -> list[str]:
        listed = self.port.syntax.suffixes.items()
        return [
            x for pattern, suffixes in listed if re.fullmatch(pattern, mnemonic) for x in suffixes
        ]

    def sequence(self, text: LineText, following: Sequence[LineText]) -> _Span:
        """The insns that print this line and some of the following lines, and their line count."""
        _, sequences = self._templates(text.mnemonic, text.dialect)
        return self._longest(sequences, text, following, True)

    def part_of_sequence(self, text: LineText) -> list[DecodedInsn]:
        """The multi-line insns that begin with this line or, if none do, that contain it."""
        for spelling in self._spellings(text):
            _, sequences = self._templates(spelling.mnemonic, spelling.dialect)
            if insns := list(self._insns(sequences, spelling, (), True)):
                return insns
        for spelling in self._spellings(text):
            later = _by_operands(self._later_lines(spelling.mnemonic, spelling.dialect))
            if insns := list(self._insns(later, spelling, (), True)):
                return insns
        return []

    def _later_lines(self, mnemonic: str, dialect: int) -> Iterator[Template]:
        for template in self.port.sequences:
            for line in (template.rest or "").splitlines():
                first_word, *operands = line.split(None, 1)
                if first_word.partition("%")[0] == mnemonic and template.dialect in (None, dialect):
                    yield template._replace(operands="".join(operands))

    def among(
        self, templates: Sequence[Template], text: LineText, following: Sequence[LineText]
    ) -> list[DecodedInsn]:
        """The insns that match the line, using only the templates that a ``-dp`` note selects."""
        usable = [
            each for each in templates if each.dialect in (None, text.dialect) and each.mnemonic
        ]
        spellings = [
            (x, [t for t in usable if t.mnemonic == x.mnemonic]) for x in self._spellings(text)
        ]
        attempts = [(*each, strict) for strict in (True, False) for each in spellings if each[1]]
        for spelling, fitting, strict in (*attempts, (text, usable, False)):
            candidates = _by_operands(fitting)
            insns, _ = self._longest(candidates, spelling, following, strict)
            if insns := insns or list(self._insns(candidates, spelling, (), strict)):
                return self.likeliest(insns)
        return []

    def insn(
        self, alternative: InsnAlternative, binding: Binding, text: LineText | None
    ) -> DecodedInsn:
        """The insn that results from substituting a binding's operands into an alternative."""
        operands, codes, listed = binding

        def body() -> Rtx:
            pattern = alternative.pattern or Rtx(None)
            return cast(Rtx, substituted(pattern, operands, codes, self.parser.register))

        # Build the body now if it has a match_operator, since building adds each operator to
        # `operands`. Otherwise build it on first use.
        at_once = any(each.kind == "match_operator" for each in alternative.operands.values())
        flags = dict(text.flags) if text else {}
        insn = DecodedInsn(self.port, alternative, body() if at_once else body, operands, flags)
        if text:
            insn.unshown = tuple(self._unshown(insn, listed, text))
        return insn

    def _unshown(self, insn: DecodedInsn, listed: Sequence[Rtx], text: LineText) -> Iterator[Rtx]:
        """The register uses, clobbers and increments that a line has but its RTL lacks."""
        syntax = self.port.syntax
        if syntax.stack and re.fullmatch(syntax.stack, text.mnemonic):
            yield self.binder.stack("post_inc")
        for name in re.findall(syntax.stepped, text.operands) if syntax.stepped else ():
            yield from (Rtx("post_inc", None, (x,)) for x in self.parser.registers(name))
        yield from (Rtx("clobber", None, (x,)) for x in self.parser.clobbered(text.mnemonic))
        if not listed:
            return
        stores = any(x.code == "set" and x.args[0].code == "mem" for x in effects(insn.body))
        in_list = "" if stores else text.operands.partition("{")[2]
        loaded = {register.args[0] for _, register in self.parser.named_in(in_list)}
        for each in listed:
            yield Rtx("clobber" if each.args[0] in loaded else "use", None, (each,))

    def _spellings(self, text: LineText) -> list[LineText]:
        """The line, followed by the other ways in which GCC's templates may spell it.

        Each respelling rule is applied to the line and to the results of the earlier rules.
        """
        spellings = {text.whole: text}
        for pattern, replacement in self._respellings:
            for earlier in filter(pattern.search, list(spellings)[:_MAX_RESPELLINGS]):
                mnemonic, _, operands = pattern.sub(replacement, earlier).partition(" ")
                respelled = text._replace(mnemonic=mnemonic, operands=operands)
                spellings.setdefault(respelled.whole, respelled)
        for number in re.finditer(r"\d+", text.mnemonic):
            mnemonic = (
                f"{text.mnemonic[: number.start()]}{LAST_OPERAND}{text.mnemonic[number.end() :]}"
            )
            spellings[mnemonic] = text._replace(
                mnemonic=mnemonic, operands=f"{text.operands},{number[0]}"
            )
        if self.port.syntax.immediate and not text.operands:
            return [*spellings.values(), text._replace(dialect=INTEL)]
        return list(spellings.values())

    def _templates_of(self, mnemonic: str, dialect: int) -> tuple[_ByOperands, _ByOperands]:
        """A mnemonic's templates that print one instruction, and those that print several."""
        templates = self.port.templates(mnemonic)
        exact = {
            x.alternative_id
            for x in templates
            if x.mnemonic == mnemonic and x.dialect != 1 - dialect
        }
        usable = [
            each
            for each in templates
            if each.dialect in (None, dialect)
            if each.mnemonic == mnemonic or (each.dialect == 0 and each.alternative_id not in exact)
        ]
        return _by_operands(x for x in usable if not x.rest), _by_operands(
            x for x in usable if x.rest
        )

    def _longest(
        self, templates: _ByOperands, text: LineText, following: Sequence[LineText], strict: bool
    ) -> _Span:
        """The insns whose templates match the longest run of lines that starts with this line."""
        by_length: defaultdict[int, list[DecodedInsn]] = defaultdict(list)
        for operands, group in templates.items():
            if not following or not self._hole_texts(operands, text):
                continue
            for template in group:
                further = self._further((template.rest or "").splitlines(), following)
                if further is not None:
                    by_length[1 + len(further)] += self._insns(
                        {operands: [template]}, text, further, strict
                    )
        length = max((length for length, insns in by_length.items() if insns), default=1)
        return by_length[length], length

    def _further(
        self, lines: Sequence[str], following: Sequence[LineText]
    ) -> list[HoleTexts] | None:
        """The hole texts of a template's later lines; None if the following lines do not match."""
        if len(lines) > len(following):
            return None
        further = []
        for line, text in zip(lines, following, strict=False):
            ways = self._hole_texts(_ONLY_LETTERS.sub(UNKNOWN_TEXT, line), text, text.whole)
            if not ways:
                return None
            further.append(ways[0])
        return further

    def _hole_texts(
        self, template: str, text: LineText, subject: str | None = None
    ) -> list[HoleTexts]:
        subject = text.operands if subject is None else normalised(subject)
        return hole_texts(template, subject, lambda part: self.parser.readings(part, text.dialect))

    def _insns(
        self, templates: _ByOperands, text: LineText, further: Sequence[HoleTexts], strict: bool
    ) -> Iterator[DecodedInsn]:
        """An insn for each alternative that has a matching template among ``templates``."""
        seen: set[tuple[int, str | None]] = set()
        # A template of wholly unknown text matches anything, so it is the last resort.
        for operands, group in sorted(templates.items(), key=lambda x: x[0] == UNKNOWN_TEXT):
            if seen and operands == UNKNOWN_TEXT:
                return
            for filled in self._hole_texts(operands, text):
                for template in group:
                    key, whole = (template.alternative_id, template.implies), sum(further, filled)
                    if key not in seen and (insn := self._bound(template, whole, text, strict)):
                        seen.add(key)
                        yield insn

    def _bound(
        self, template: Template, filled: HoleTexts, text: LineText, strict: bool
    ) -> DecodedInsn | None:
        """The insn with these texts in its template's holes, if the port allows it."""
        if (binding := self.binder.bind(template, filled, text.dialect, strict)) is None:
            return None
        insn = self.insn(self.port.alternative(template.alternative_id), binding, text)
        if strict and (not self.is_enabled(insn) or self._writes_zero(insn)):
            return None
        insn.guesses = guesses(insn.alternative, filled, binding.codes)
        if _clears(insn, filled):
            insn.guesses -= 1
        return insn

    def _writes_zero(self, insn: DecodedInsn) -> bool:
        """Whether the insn sets a constant register, such as ``zero``. GCC never emits that."""
        constant = self.parser.zero_registers
        return bool(constant) and any(each.args[0] in constant for each in written(insn.body))

    def is_enabled(self, insn: DecodedInsn) -> bool:
        """Whether the insn's condition may hold."""
        condition = insn.alternative.condition
        if condition is None:
            return True
        if "operands" in condition:
            given = {"operands": dict(insn.operands), "insn": insn.rtx, **insn.flags}
            given["which_alternative"] = insn.alternative.number
            return self.binder.may_hold(condition_test(condition), given=given)
        key = condition, *insn.flags.items()
        if key not in self._conditions:
            holds = self.port.holds(condition_test(condition), given=insn.flags)
            self._conditions[key] = holds is not False
        return self._conditions[key]


@remembered
def search_of(db: Reader, source_id: int) -> TemplateSearch:
    return TemplateSearch(port_of(db, source_id))


def _clears(insn: DecodedInsn, filled: HoleTexts) -> bool:
    """Whether the insn clears a register by an idiom such as ``xor %0, %0``."""
    numbers = [hole.number for hole, _ in filled if not hole.attached]
    return len(numbers) > 1 and len(set(numbers)) == 1 and not read(insn.body)


def _in_registers(insn: DecodedInsn) -> Iterator[InsnOperand]:
    declared = insn.alternative.operands
    return (declared[n] for n, x in insn.operands.items() if x.code == "reg" and n in declared)


def _by_operands(templates: Iterable[Template]) -> _ByOperands:
    grouped = defaultdict(list)
    for template in templates:
        grouped[template.operands].append(template)
    return dict(grouped)


def guesses(alternative: InsnAlternative, filled: HoleTexts, codes: Container[int]) -> int:
    """The number of reasons, from 0 to 3, to doubt that an alternative printed a line.

    The reasons are that some text matched an unknown or computed hole, that the line does not show
    some operand or operator, and that the pattern has an ``unspec`` or a barrier. Operators in
    ``codes`` count as shown, since the mnemonic implies them.
    """
    printed = {hole.number for hole, _ in filled}
    guessed = any(text and (hole.number is None or hole.computed) for hole, text in filled)
    others = (number for number in alternative.operands if number not in codes)
    unseen = any(_is_unseen(alternative, number, printed) for number in others)
    special = bool(_SPECIAL.search(alternative.pattern_text or ""))
    return [guessed, unseen, special].count(True)


def register_rank(port: StoredPort, operands: Iterable[InsnOperand]) -> tuple[bool, int]:
    """A sort key: whether any register operand is not general, then how unusual the modes are."""
    registers = [each for each in operands if each.kinds & REGISTER]
    general = [not each.registers or bool(each.registers & port.general) for each in registers]
    ranks = map(_rank_of_mode, (each.mode for each in registers), general)
    return not all(general), max(ranks, default=0)


@lru_cache(maxsize=1024)
def _rank_of_mode(mode: str | None, general: bool) -> int:
    usual = _IN_GENERAL if general else _IN_OTHERS
    ranks = (rank for rank, modes in enumerate(usual) if not mode or re.fullmatch(modes, mode))
    # Rank vectors under 16 bytes later. On x86 they are MMX patterns that use SSE registers.
    short = bool(mode and mode.startswith("V")) and (mode_size(mode) or 16) < 16
    return 2 * next(ranks, len(_IN_OTHERS)) + (1 if short else 0)


def _is_unseen(alternative: InsnAlternative, number: int, printed: Container[int | None]) -> bool:
    """Whether an operator, register or memory operand is missing from the line's text."""
    operand = alternative.operands[number]
    if operand.kind == "match_operator":
        return number not in printed
    if operand.kind != "match_operand" or (
        operand.kinds and not operand.kinds & (REGISTER | MEMORY)
    ):
        return False
    if any(each.kind == "match_parallel" for each in alternative.operands.values()):
        return False
    if (operand.mode or "CC").startswith("CC"):  # No line shows the flags.
        return False
    same = (n for n, each in alternative.operands.items() if each.tied(n) == operand.tied(number))
    return not any(each in printed for each in same)
