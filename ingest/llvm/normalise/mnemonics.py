"""Finds an instruction's mnemonics: the mnemonics in its ``AsmString``, and their aliases.

Aliases come from InstAlias and MnemonicAlias records, and from `mddb.targets`, which lists what an
assembler handles in C++. A mnemonic that contains an operand also gives aliases, called a *family*:
``b.$cond`` gives ``b.eq``, ``b.ne`` and so on.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import prod

from mddb.asm_string import FIRST_WORD, OPERAND, operand_name, variants
from mddb.description.instructions import FixedOperand, Instruction, MnemonicAlias
from mddb.ingest.llvm.normalise.operands import written_operands
from mddb.ingest.llvm.tablegen.records import Record, Records
from mddb.ingest.llvm.tablegen.values import Dag, Value
from mddb.targets import target_named

_VARIANTS_IN_FIRST_WORD = re.compile(r"\s*(?:[^\s{$]|\$\{[^{}]*\}|\$)*+\{")
_GUARD = re.compile(r"if \([^()]*\) *")
_ASSIGNMENT = re.compile(r"\S+ [-+*/%&|^<>]{0,3}= ")
_CALL = re.compile(r"(?<![\w$.])([A-Za-z_][\w.]*+)\(")

MAX_FAMILY = 1000  # the limit on the mnemonics in a family

_NOTHING = "-"  # how `mddb.targets` writes the empty suffix
# An alias that negates its immediate to fit another instruction: `cmp w0, #-1` is a `cmn`.
_NEGATING = re.compile(r"[ _](?:neg|not)(?:_\w+)?:\$")
_CONDITION_OPERAND = re.compile(r"\$cc, |, \$cc\b")
_FAMILY_IN_FIRST_WORD = re.compile(r"\s*[A-Za-z_][\w.{|}]*\$")

# The aliases of one instruction, by name.
_Aliases = dict[str, MnemonicAlias]


def mnemonics(asm: str) -> tuple[str, ...]:
    """A string's mnemonics in lower case, shortest first: ``add{l}`` gives ``add``, ``addl``."""
    found = {spelling.lower() for word in first_words(asm) for spelling in _spellings(word)}
    return tuple(sorted(found, key=lambda word: (len(word), word)))


def first_words(asm: str) -> list[str]:
    """The mnemonic in each syntax variant of a string, including any embedded operands."""
    texts = variants(asm) if _VARIANTS_IN_FIRST_WORD.match(asm) else [asm]
    return [word for text in texts if (word := _first_word(text.lstrip()))]


def _first_word(text: str) -> str | None:
    if guard := _GUARD.match(text):
        text = text[guard.end() :]
    if _ASSIGNMENT.match(text):
        # In algebraic syntax, `$Rd = add($Rs,$Rt)`, the function names the operation.
        call = _CALL.search(text)
        return call[1] if call else None
    word = FIRST_WORD.match(text)
    return word[0] if word else None


def _spellings(word: str) -> tuple[str, ...]:
    """A mnemonic without its embedded operands: ``vadd${p}.i16`` gives ``vadd``, ``vadd.i16``."""
    if "$" not in word:
        return (word,)
    return word.partition("$")[0].rstrip("."), OPERAND.sub("", word).rstrip(".")


def with_aliases(records: Records, instructions: Sequence[Instruction]) -> list[Instruction]:
    """The instructions, each with the other mnemonics that the assembler accepts for it."""
    reader = _AliasReader(records, [each for each in instructions if not each.generic])
    by_instruction = reader.read()
    result = list(instructions)
    for position, instruction in enumerate(instructions):
        if instruction.name not in by_instruction and instruction.name not in reader.asm_pseudos:
            continue
        (alternative,) = instruction.alternatives
        primary = alternative.mnemonics
        aliases = [
            each
            for each in by_instruction.get(instruction.name, {}).values()
            if each.name not in primary
        ]
        if instruction.name in reader.asm_pseudos:
            # Remove from an assembler pseudo-instruction any mnemonic that a real instruction has
            # too, so that the mnemonic finds the real instruction.
            primary = tuple(name for name in primary if name not in reader.real_mnemonics)
            aliases = [each for each in aliases if each.name not in reader.real_mnemonics]
        if aliases or primary != alternative.mnemonics:
            alternative = alternative._replace(mnemonics=primary, aliases=tuple(aliases))
            result[position] = instruction._replace(alternatives=(alternative,))
    return result


class _AliasReader:
    """Collects the aliases of all the instructions of a target."""

    def __init__(self, records: Records, instructions: Sequence[Instruction]) -> None:
        self._records = records
        self._instructions = {each.name: each for each in instructions}
        self._aliases: defaultdict[str, _Aliases] = defaultdict(dict)
        self._filled_in = cache(lambda word, suffixes: list(_filled_in(word, suffixes)))
        self._printing = target_named(records.namespace).llvm_printing
        self.asm_pseudos = {
            each.name
            for each in instructions
            if "Pseudo" in (each.flags or ()) and not each.codegen_only and each.alternatives[0].asm
        }
        self.real_mnemonics: set[str] = set()

    def read(self) -> defaultdict[str, _Aliases]:
        if self._printing.suffixes:
            self._add_families()
        self._add_inst_aliases()
        self._add_parsed_in_cpp()
        self._add_infixes()
        self._add_mnemonic_aliases()
        self._copy_to_vector_pseudos()
        for name in self._instructions.keys() - self.asm_pseudos if self.asm_pseudos else ():
            self.real_mnemonics.update(self._mnemonics_of(name), self._aliases.get(name, ()))
        return self._aliases

    def _mnemonics_of(self, instruction: str) -> tuple[str, ...]:
        return self._instructions[instruction].alternatives[0].mnemonics

    def _add_families(self) -> None:
        for name, instruction in self._instructions.items():
            asm = instruction.alternatives[0].asm
            if asm and _FAMILY_IN_FIRST_WORD.match(asm):
                family = self._family(asm, instruction)
                self._aliases[name].update(zip(family, map(MnemonicAlias, family), strict=True))

    def _family(self, asm: str, instruction: Instruction) -> list[str]:
        """The mnemonics that an assembly string can print: ``b.eq`` and so on for ``b.$cond``."""
        found = []
        for word in first_words(asm):
            names = map(operand_name, OPERAND.finditer(word))
            found += self._filled_in(word, tuple(self._suffixes(instruction, x) for x in names))
        return found

    def _suffixes(self, instruction: Instruction, name: str) -> str:
        for operand in instruction.operands:
            if operand.type and (operand.name or "").partition(".")[0] == name.partition(".")[0]:
                method = self._records[operand.type].string("PrintMethod")
                return self._printing.suffixes.get(method or "", "")
        return ""

    def _add(self, instruction: Instruction, asm: str, fixed: tuple[FixedOperand, ...]) -> None:
        """Record the mnemonics of an assembly string as aliases of an instruction.

        ``fixed`` are the operands to which the alias gives a constant value or register. If a
        mnemonic is added again, it keeps its first assembly string, and only the fixed operands on
        which both aliases agree.
        """
        found = self._aliases[instruction.name]
        names = list(mnemonics(asm))
        if _FAMILY_IN_FIRST_WORD.match(asm):
            names += self._family(asm, instruction)
        for name in names:
            if (first := found.get(name)) is None:
                found[name] = MnemonicAlias(name, asm, fixed)
            elif first.fixed and first.fixed != fixed:
                found[name] = first._replace(fixed=tuple(f for f in first.fixed if f in fixed))

    def _add_inst_aliases(self) -> None:
        """Record the InstAliases, highest EmitPriority first."""
        aliases = self._records.derived("InstAlias")
        for alias in sorted(aliases, key=lambda each: -(each.integer("EmitPriority") or 0)):
            asm = alias.string("AsmString")
            result = alias.text("ResultInst") or ""
            target = result.strip("()").partition(" ")[0]
            if not asm or target not in self._instructions or _NEGATING.search(result):
                continue
            if not set(self._mnemonics_of(target)).issuperset(mnemonics(asm)):
                self._add_inst_alias(alias, asm, self._instructions[target])

    def _add_inst_alias(self, alias: Record, asm: str, instruction: Instruction) -> None:
        renamed: dict[str, str] = {}
        fixed = []
        for number, value, name in self._arguments(alias, instruction):
            record = self._records.get(value)
            if isinstance(value, int):
                fixed.append(FixedOperand(number, None, value))
            elif record and record.is_a("Register"):
                fixed.append(FixedOperand(number, record.name, None))
            elif name and (only := record and _only_member(self._records, record)):
                renamed[name] = only
            elif name and (slot := instruction.operands[number].name):
                whole = record and record.name == instruction.operands[number].type
                renamed[name] = f"${{{slot.partition('.')[0] if whole else slot}}}"
        asm = OPERAND.sub(lambda operand: renamed.get(operand_name(operand), operand[0]), asm)
        self._add(instruction, asm, tuple(fixed))

    def _arguments(
        self, alias: Record, instruction: Instruction
    ) -> Iterator[tuple[int, Value, str | None]]:
        """(operand number, value, name) for each argument of ResultInst, as in CodeGenInstAlias."""
        result = alias.dag("ResultInst") or Dag("", (), ())
        pending = list(zip(result.args, result.names, strict=True))[::-1]
        slots = instruction.operands
        number = 0
        for written, _, _ in written_operands(self._records[instruction.name]):
            if number >= len(slots):
                return
            width = self._width(written.operator if isinstance(written, Dag) else written)
            slot = slots[number]
            repeated = slot.tied_to is not None and slots[slot.tied_to].type == slot.type
            if pending and not (width == 1 and repeated):
                count = 1 if self._width(pending[-1][0]) == width else width
                for part in range(number, number + min(count, len(pending))):
                    yield part, *pending.pop()
            number += width

    def _width(self, operand: Value) -> int:
        """The number of MCInst operands that a TableGen operand expands to."""
        record = self._records.get(operand)
        parts = record.dag("MIOperandInfo") if record and record.is_a("Operand") else None
        return len(parts.args) if parts and parts.args else int(operand != "variable_ops")

    def _add_parsed_in_cpp(self) -> None:
        """Add the aliases that `mddb.targets` lists, which the assembler handles in C++."""
        of_pseudos = {
            name: self._instructions[pseudo].alternatives[0].asm
            for pseudo in sorted(self.asm_pseudos)
            for name in self._mnemonics_of(pseudo)
        }
        for regex, strings in self._printing.aliases.items():
            for name in filter(re.compile(regex).fullmatch, self._instructions):
                for asm in strings:
                    self._add(self._instructions[name], of_pseudos.get(asm) or asm, ())

    def _add_infixes(self) -> None:
        """Add the aliases that embed a condition code, such as ``cmpltps`` for ``cmpps``."""
        families = [(re.compile(regex), each) for regex, each in self._printing.infixes.items()]
        for name, instruction in self._instructions.items() if families else ():
            asm = instruction.alternatives[0].asm
            if asm is None or not _CONDITION_OPERAND.search(asm):
                continue
            shorter = _CONDITION_OPERAND.sub("", asm)
            for mnemonic, (regex, infixes) in product(self._mnemonics_of(name), families):
                if match := regex.fullmatch(mnemonic):
                    family = (match[1] + infix + match[2] for infix in infixes.split())
                    self._aliases[name].update((new, MnemonicAlias(new, shorter)) for new in family)

    def _add_mnemonic_aliases(self) -> None:
        others = defaultdict(list)
        for alias in self._records.derived("MnemonicAlias"):
            if (new := alias.string("FromMnemonic")) and (old := alias.string("ToMnemonic")):
                others[old.lower()].append(new.lower())
        for name in self._instructions if others else ():
            found = self._aliases.get(name, {})
            for old in sorted(others.keys() & {*self._mnemonics_of(name), *found}):
                like = found.get(old) or MnemonicAlias(old)
                for new in others[old]:
                    self._aliases[name].setdefault(new, MnemonicAlias(new, like.asm, like.fixed))

    def _copy_to_vector_pseudos(self) -> None:
        """Give each RISC-V vector pseudo the mnemonics of its ``BaseInstr``."""
        by_base: dict[str, _Aliases] = {}
        for name, instruction in self._instructions.items():
            base = (
                None if instruction.alternatives[0].asm else self._records[name].text("BaseInstr")
            )
            if base is None or base not in self._instructions:
                continue
            if base not in by_base:
                asm = self._instructions[base].alternatives[0].asm
                aliases = self._aliases.get(base, {})
                by_base[base] = {
                    n: MnemonicAlias(n, each.asm or asm) for n, each in aliases.items()
                }
                by_base[base] |= {n: MnemonicAlias(n, asm) for n in self._mnemonics_of(base)}
            self._aliases[name] = by_base[base]


def _filled_in(word: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    """Each mnemonic formed by replacing every operand in ``word`` with one of its suffixes."""
    choices = [each.split() for each in suffixes]
    if choices and prod(map(len, choices)) <= MAX_FAMILY:
        template = OPERAND.sub("{}", word).lower()
        for choice in product(*choices):
            yield template.format(*("" if each == _NOTHING else each for each in choice))


def _only_member(records: Records, holder: Record) -> str | None:
    """The assembly name of a register class's only member, such as ``sp``; else None."""
    listed = holder.dag("MemberList") if holder.is_a("RegisterClass") else None
    only = listed.args[0] if listed and len(listed.args) == 1 else None
    record = records.get(only)
    return record.string("AsmName") if record and record.is_a("Register") else None
