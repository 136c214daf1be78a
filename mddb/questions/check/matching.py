"""Finds the instructions that each row of a table of timings describes.

A row identifies them by assembly, by a mnemonic with kinds of operand (``add r32, m32``), or by a
mnemonic under a group heading of a vendor's optimisation guide. A *form* is one way to write an
instruction (`mddb.catalog.forms`).
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from mddb.answer import Note
from mddb.catalog.features import all_lack, is_64_bit, lacked_by_all, missing_features
from mddb.catalog.forms import Form, FormOperand
from mddb.catalog.matches import INSTRUCTION, Match, enabled_on
from mddb.catalog.scope import Scope
from mddb.catalog.sources import CpuGroup, target_of
from mddb.decode import Decoded, Decoder, decoder, mnemonic_matches
from mddb.decode.llvm.forms import with_shifts
from mddb.description.assembly import AsmLine
from mddb.description.timing_table import TableEntry
from mddb.errors import QueryError, ToolError
from mddb.names import some
from mddb.relations import group_by
from mddb.targets import FormWords
from mddb.terms.assembly import matches_of
from mddb.terms.resolve import try_resolve
from mddb.terms.term import PRODUCER, Purpose, parse

_MEMORY = re.compile(r"m(?:em)?(\d*)|\[(?:m|mem|r(?:[+*](?:r|s|i|[xyz]))*)\]|\(mem\)")
_IMMEDIATE = re.compile(r"[#$]?[su]?i(?:mm)?\d*|short|near|rel\d*")
_SIZED = re.compile(r"([a-z]+)\d+")
_REGISTERS = ("general register", "other register")
# Matches what makes operands less plain: write-back, an index register, a lane, a mask or a label.
_ADDRESSING = re.compile(r"!|\], |\[[^\]]*, [wxz]\d|\[i\]|[^,] ?\{|/[mz]|label|const")


class OperandWord(NamedTuple):
    """The meaning of a table's word for an operand, such as ``m64`` or ``xmm``.

    Either ``kind`` or ``notations`` is set. They are compared with the fields of a `FormOperand`.
    """

    kind: str | None = None
    notations: Sequence[str] = ()
    bits: int | None = None

    def fits(self, operand: FormOperand) -> bool:
        if self.notations:
            return operand.notation in self.notations
        if self.kind == "memory" and self.bits and operand.bits not in (None, self.bits):
            return False
        return operand.kind == self.kind and (self.kind != "immediate" or not operand.notation)


# The choices for each operand. For example, `r/m` allows a register or memory.
OperandWords = Sequence[Sequence[OperandWord]]


def operand_words(text: str, words: FormWords) -> OperandWords | None:
    """Parse a list of operand kinds such as ``r32/64, r/m``. Any other text gives None."""
    found = []
    for field in text.lower().split(","):
        first, *others = (part.strip(" <>") for part in field.split("/"))
        sized = _SIZED.fullmatch(first)
        parts = [first, *(sized[1] + x if sized and x.isdigit() else x for x in others)]
        allowed = [_operand_word(part, words) for part in parts]
        if None in allowed:
            return None
        found.append([each for each in allowed if each])
    return found


def _operand_word(word: str, words: FormWords) -> OperandWord | None:
    if word in words.notations:
        return OperandWord(notations=[word])
    for pattern, notations in words.kinds.items():
        if re.fullmatch(pattern, word):
            return OperandWord(notations=notations)
    if memory := _MEMORY.fullmatch(word):
        return OperandWord("memory", bits=int(memory[1]) if memory[1] else None)
    if _IMMEDIATE.fullmatch(word):
        return OperandWord("immediate")
    return OperandWord("general register") if word in ("r", "reg") else None


def with_operands(matches: Sequence[Match], wanted: OperandWords) -> list[Match]:
    """The forms that have these kinds of operand.

    For ``r/m``, register forms are preferred. ``r`` means a general register or, if no form has one
    there, any register.
    """
    registers = [[x for x in allowed if x.kind != "memory"] or allowed for allowed in wanted]
    general, other = map(OperandWord, _REGISTERS)
    widened = [[*allowed, other] if general in allowed else allowed for allowed in registers]
    forms = [(match, match.form) for match in matches if match.form]
    for reading in registers, widened, wanted:
        found = [match for match, form in forms if _fit(reading, form.operands)] or [
            match
            for match, form in forms
            if any(_fit(reading, operands) for operands in _other_spellings(form))
        ]
        if found:
            return found
    return []


def _fit(wanted: OperandWords, operands: Sequence[FormOperand]) -> bool:
    return len(operands) == len(wanted) and all(
        any(word.fits(operand) for word in allowed)
        for allowed, operand in zip(wanted, operands, strict=True)
    )


def _other_spellings(form: Form) -> Iterator[tuple[FormOperand, ...]]:
    """The other ways in which tables list an x86 form's operands.

    A table may list the mask register, omit a repeated first operand, or omit a fixed last operand.
    """
    operands = form.operands
    if re.search(r"\{%?k", form.example):
        yield operands[0], FormOperand(notation="k"), *operands[1:]
    if len(operands) > 1 and operands[0].notation == operands[1].notation in ("xmm", "ymm", "st"):
        yield operands[1:]
    if len(operands) > 2 and (_is_fixed(operands[-1]) or " cc," in f"{form.example},"):
        yield operands[:-1]


def in_group(matches: Sequence[Match], group: str, words: FormWords) -> list[Match]:
    """The forms that fit a guide's group heading, such as "ASIMD FP divide, Q-form, F32"."""

    def like(patterns: Iterable[str]) -> list[Match]:
        return [x for x in remaining if x.form and re.search("|".join(patterns), x.form.example)]

    remaining = list(matches)
    defaults = []
    for meanings in words.groups.values():
        patterns_meant = [
            forms for x, forms in meanings.items() if x and re.search(x, group, re.IGNORECASE)
        ]
        if patterns_meant:
            remaining = like(patterns_meant)
        elif "" in meanings:
            defaults.append(meanings[""])
    for usual in defaults:
        remaining = like([usual]) or remaining
    return remaining


def shifts_in(group: str, words: FormWords) -> Sequence[int]:
    """The shift operands to try for a group heading, so as to select every variant in the group."""
    fitting = (
        shifts
        for pattern, shifts in words.shifts.items()
        if re.search(pattern, group, re.IGNORECASE)
    )
    return next(fitting, ())


def ordinary_forms(matches: Sequence[Match]) -> list[Match]:
    """The matches without the unusual forms. If all are unusual, the least unusual are kept.

    Unusual forms include sequences, pseudos, and 32-bit-only forms on a 64-bit target. If two
    encodings have the same operands, only the encoding that more CPUs have is kept.
    """
    forms = [(match, match.form) for match in matches if match.form]
    least = min((_unusual(form) for _, form in forms), default=())
    forms = [(match, form) for match, form in forms if _unusual(form) == least]
    commonest: dict[str, int] = {}
    for _, form in sorted(forms, key=lambda each: each[1].plainness.lacked_by):
        commonest.setdefault(_shape(form), form.plainness.lacked_by)
    kept = [match for match, form in forms if form.plainness.lacked_by == commonest[_shape(form)]]
    return kept or list(matches)


def plain_forms(matches: Sequence[Match]) -> list[Match]:
    """The forms that come closest to using only general registers, plainest first.

    General registers are preferred to scalar floating-point registers, and those to vectors. Only
    forms with as many operands as the plainest are kept. This excludes x86's one-operand `imul`,
    which writes two registers.
    """
    forms = [(match, match.form) for match in ordinary_forms(matches) if match.form]
    if not forms:
        return list(matches)
    by_distance = group_by(forms, lambda each: _beyond_registers(each[1]))
    forms = by_distance[min(by_distance)]
    return [match for match, form in forms if len(form.operands) == len(forms[0][1].operands)]


def _unusual(form: Form) -> tuple[bool, ...]:
    plainness = form.plainness
    return plainness.other_mode, plainness.other_mnemonic, plainness.sequence, plainness.special > 0


def _shape(form: Form) -> str:
    return re.sub(r"(?<=[a-z])\d+\b", "", form.example)


def _beyond_registers(form: Form) -> tuple[int, ...]:
    """A sort key for how far a form is from having only general registers."""
    operands = form.operands
    others = [each for each in operands if each.kind not in _REGISTERS and not _is_fixed(each)]
    return (
        len(others),
        any(each.kind == "other register" for each in operands),
        any(each.suffix for each in operands),
        any("scalable" in each.types for each in operands),
        len(_ADDRESSING.findall(form.example.partition(" ")[2].lstrip("{").replace(", {", ", "))),
        sum(each.kind == "memory" for each in others),
    )


def _is_fixed(operand: FormOperand) -> bool:
    """Whether the operand is a fixed register in the instruction's text, such as x86's ``cl``."""
    return operand.kind is None and operand.notation is not None and operand.suffix == ()


# The most following lines that one line, such as Arm's IT, can make the assembler reject.
_MOST_AFFECTED = 4
_ANY_CONDITION = re.compile(r"(?<=[A-Z])cc(?![a-z])")
# The steps of `TermSearch` that match a class by something other than its full name.
_LOOSE = ("name without its prefix", "type")


class Matched(NamedTuple):
    """The instructions or classes that a row of the table may describe.

    line     the row's decoded assembly
    lists    the row's term is a glob or an attribute test, so its figure applies to every match
    problem  the reason that there are no matches
    needs    the missing features, if the CPU has none of the matches
    """

    matches: Sequence[Match] = ()
    line: Decoded | None = None
    lists: bool = False
    problem: str | None = None
    needs: Sequence[str] = ()


def instruction_text(entry: TableEntry) -> str:
    """The row's mnemonic and operands, as the table writes them."""
    return f"{entry.text} {entry.operands}" if entry.operands else entry.text


class Matcher:
    """Matches the entries of one table to the instructions of one group of CPUs."""

    def __init__(
        self, scope: Scope, cpu_group: CpuGroup, entries: Sequence[TableEntry], mc: str | None
    ) -> None:
        self._db = scope.db
        self._scope = scope.within([cpu_group.source.id])
        self._cpu_group = cpu_group
        self._mc = mc
        self._words = target_of(scope.db, cpu_group.source.id).forms
        self.notes: list[str] = []
        self.decoder: Decoder | None = None
        self.failure: QueryError | ToolError | None = None
        self._lines = self._decode_terms(entries)
        self._forms = self._decode_forms(entries)

    def instruction(self, entry: TableEntry) -> Matched:
        """The instructions that an entry describes.

        The entry's example lines or snippet are used if it has them, then its LLVM opcode, and
        otherwise its text.
        """
        if entry.spellings:
            return self._forms[entry]
        if entry.snippet:
            return self.snippet(entry)[0]
        if entry.opcode and self._cpu_group.source.compiler == "llvm":
            return self._opcode(entry.opcode)
        text = instruction_text(entry)
        mnemonic, _, operands = text.partition(" ")
        if kinds := operand_words(operands, self._words):
            return self._of_mnemonic(mnemonic, entry, kinds)
        if entry.opcode and not operands:
            return Matched(problem="only LLVM knows which form its opcode is")
        if (entry.group or entry.section) and not operands:
            found = self._of_mnemonic(mnemonic, entry)
            return found if found.matches or entry.group else self.term(entry.line, text, PRODUCER)
        return self.term(entry.line, text, PRODUCER)

    def snippet(self, entry: TableEntry) -> list[Matched]:
        from mddb.decode.llvm.decoder import decode_snippet_line

        lines = (decode_snippet_line(self._db, self._cpu_group, line) for line in entry.snippet)
        return [self._of_line(line) for line in lines]

    def term(self, line: int, text: str, purpose: Purpose) -> Matched:
        """The instructions or classes that match the term ``text``, from the table's ``line``."""
        if decoded := self._lines.get((line, text)):
            return self._of_line(decoded)
        source, term = self._cpu_group.source, parse(text)
        # Try the word as a mnemonic first. In a table, MUL is the mnemonic and not the role `mul`.
        is_word = term.kind in ("name", "assembly") and term.only != "class"
        named = (row[0] for row in self._db.rows("terms/exact", name=term.name))
        if is_word and term.alternative is None and (term.forced or source.id not in named):
            printed = self._of_mnemonic(term.name, TableEntry(line, text, ()))
            if printed.matches:
                return printed
        resolved = try_resolve(self._db, self._scope, text, purpose)
        found = resolved.found.get(source, {}).get(self._cpu_group)
        # Reject a loose match for a word in capitals. That is a vendor's mnemonic, so a class
        # with a similar name may be unrelated.
        if found is None or found.guessed or (found.step in _LOOSE and text.isupper()):
            return Matched(problem="no instruction or class of this CPU fits the term")
        lists = found.step in ("glob", "attribute")
        return self._available(found.matches)._replace(line=found.line, lists=lists)

    def _opcode(self, name: str) -> Matched:
        found = try_resolve(self._db, self._scope, f"insn:{name}", PRODUCER).found
        named = found.get(self._cpu_group.source, {}).get(self._cpu_group)
        if named is None or named.step != "name":
            return Matched(problem=f"no instruction is called {name}")
        return self._available(named.matches)

    def _of_mnemonic(
        self, mnemonic: str, entry: TableEntry, kinds: OperandWords | None = None
    ) -> Matched:
        """The mnemonic's forms that fit the row's operands or group, or else its plain forms."""
        words = "" if kinds else " ".join(filter(None, [entry.section, entry.group]))
        # The table may assume an optional feature, so retry with instructions that the CPU lacks.
        for without in lacked_by_all(self._db, self._cpu_group), frozenset[int]():
            every = forms = self._with_mnemonic(mnemonic, without)
            if kinds:
                forms = with_operands(every, kinds)
            if kinds and not forms and (prefix := self._words.prefix):
                forms = with_operands(self._with_mnemonic(prefix + mnemonic, without), kinds)
            if forms := in_group(forms, words, self._words) if words else forms:
                return self._chosen(self._available(forms), words if entry.group else "")
        if not every:
            return Matched(problem="no instruction has that mnemonic")
        examples = some(dict.fromkeys(f"`{each.asm or each.name}`" for each in every), 2)
        return Matched(problem=f"that is none of its forms, which are {examples}")

    def _with_mnemonic(self, mnemonic: str, without: frozenset[int]) -> list[Match]:
        db, source, wide = self._db, self._cpu_group.source, self._words.wide
        # Replace a final "cc", as in CMOVcc, by a real condition code. Drop a "cc" in the middle of
        # a mnemonic, since that condition is an operand.
        condition = (self._words.condition or "cc") if mnemonic.endswith("cc") else ""
        name = _ANY_CONDITION.sub(condition, mnemonic).lower()
        found = mnemonic_matches(db, source, name, without)
        if wide and source.compiler == "gcc" and is_64_bit(db, self._cpu_group):
            widened = {(x.id, x.alternatives) for x in mnemonic_matches(db, source, name + wide)}
            found = [match for match in found if (match.id, match.alternatives) not in widened]
        return enabled_on(db, self._cpu_group, found)

    def _chosen(self, matched: Matched, group: str) -> Matched:
        if not (group and self._words.groups):
            return matched._replace(matches=plain_forms(matched.matches))
        forms = ordinary_forms(matched.matches)
        if self._cpu_group.source.compiler == "llvm":
            shifts = shifts_in(group, self._words)
            forms = [each for form in forms for each in with_shifts(self._db, form, shifts)]
        return matched._replace(matches=forms)

    def _decode_terms(self, entries: Sequence[TableEntry]) -> dict[tuple[int, str], Decoded]:
        """The entries' assembly, decoded in the table's order so that a vsetvli takes effect."""
        by_opcode = self._cpu_group.source.compiler == "llvm"
        lines = {
            (entry.line, text): term.name
            for entry in entries
            if not (entry.spellings or entry.snippet or (entry.opcode and by_opcode))
            for text in (instruction_text(entry), entry.consumer)
            if text and (term := parse(text)).kind == "assembly" and " " in term.name
            if text == entry.consumer or not operand_words(text.partition(" ")[2], self._words)
        }
        return dict(zip(lines, self._decode(lines.values()), strict=True))

    def _decode_forms(self, entries: Sequence[TableEntry]) -> dict[TableEntry, Matched]:
        """The matches of each entry that comes from an OSACA machine file.

        Such an entry yields successive sets of example lines. They are tried until a set decodes to
        an instruction that the CPU has. For example, `shl %rcx, %rdx` is valid only with APX, so on
        other CPUs the next set is tried.
        """
        forms: dict[TableEntry, Matched] = {}
        decoded: dict[str, Decoded] = {}
        waiting = {entry: entry.spellings() for entry in entries if entry.spellings}
        while tried := {form: texts for form, sets in waiting.items() if (texts := next(sets, ()))}:
            new = dict.fromkeys(text for text in chain(*tried.values()) if text not in decoded)
            decoded.update(zip(new, self._decode(new), strict=True))
            for form, texts in tried.items():
                found = self._of_spellings([decoded[text] for text in texts])
                if found.matches and not found.needs:
                    forms[form] = found
                    del waiting[form]
                elif form not in forms or (found.matches and not forms[form].matches):
                    forms[form] = found
        return forms

    def _decode(self, texts: Iterable[str]) -> list[Decoded]:
        lines = [AsmLine(number, text) for number, text in enumerate(texts, 1)]
        if lines and not self.failure:
            try:
                self.decoder = self.decoder or decoder(self._db, self._cpu_group, self._mc)
                return _each_alone(self.decoder, lines)
            except (QueryError, ToolError) as error:
                self.failure = error
                warning = f"warning: {self._cpu_group.source.name} decodes no assembly: {error}"
                self.notes.append(Note(warning, "warning"))
        return [Decoded(line, problem="it is not decoded") for line in lines]

    def _of_spellings(self, lines: Sequence[Decoded]) -> Matched:
        real = [line for line in lines if line.candidates and not line.expansion]
        if not real:
            return Matched(problem=f"as `{lines[0].line.text}`, {self._of_line(lines[0]).problem}")
        found = self._available([match for line in real for match in matches_of(line)])
        return found._replace(line=next(x for x in real if x.line.text == found.matches[0].asm))

    def _of_line(self, line: Decoded) -> Matched:
        if line.expansion:
            return Matched(problem=f"it is a macro for {', '.join(line.expansion)}")
        if not line.candidates:
            return Matched(problem=line.problem)
        return self._available(matches_of(line))._replace(line=line)

    def _available(self, matches: Sequence[Match]) -> Matched:
        """The matches that the CPU has. If it has none, all are kept, with the features needed."""
        db, (source, _, cpus) = self._db, self._cpu_group
        had = [
            match
            for match in matches
            if match.kind != INSTRUCTION or not all_lack(db, self._cpu_group, match.id)
        ]
        needs = () if had else missing_features(db, source, cpus[0], matches[0].id)
        return Matched(had or matches, needs=needs)


def _each_alone(decoding: Decoder, lines: Sequence[AsmLine]) -> list[Decoded]:
    """Decode each line independently of its neighbours.

    A decoder treats its input as a program. It may join several lines into one insn, or reject a
    line because of the previous line, as after movprfx. Such lines are decoded again.
    """
    decoded = decoding.decode(lines)
    continuations = [at for at, line in enumerate(decoded) if line.continues]
    for at in {*continuations, *(at - 1 for at in continuations)}:
        decoded[at] = decoding.decode([lines[at]])[0]
    indexes: Sequence[int] = range(len(lines))
    for _ in range(_MOST_AFFECTED):
        accepted = [bool(decoded[at].candidates) for at in indexes]
        indexes = [
            at
            for n, at in enumerate(indexes)
            if not accepted[n] and any(accepted[max(n - _MOST_AFFECTED, 0) : n])
        ]
        again = decoding.decode([lines[at] for at in indexes]) if indexes else []
        for at, line, after in zip_longest(indexes, again, again[1:]):
            if not (line.continues or (after and after.continues)):
                decoded[at] = line
    return decoded
