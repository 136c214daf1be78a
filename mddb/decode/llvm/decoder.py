"""Decodes assembly for an LLVM source: runs llvm-mc, and looks up the MCInsts that it prints."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress

from mddb.catalog.entities import load, load_matching
from mddb.catalog.features import features_of
from mddb.catalog.matches import WORST_CASE, Match
from mddb.catalog.reader import Reader, remembered
from mddb.catalog.sources import CpuGroup, Source, target_record
from mddb.decode import Decoded, MemoryUse, candidate
from mddb.decode.llvm import llvm_mc
from mddb.decode.llvm.facts import (
    McFacts,
    McOperand,
    Opaque,
    VectorType,
    pseudo_under,
    pseudos,
    type_after,
    type_by_comment,
)
from mddb.decode.llvm.forms import memory_bits
from mddb.decode.llvm.llvm_mc import BUNDLE, McAssembler, McInst, McOutput, SetupError
from mddb.decode.llvm.registers import Accesses, registers
from mddb.description.assembly import AsmLine, Flow
from mddb.description.instructions import Instruction
from mddb.description.timing_table import SnippetLine
from mddb.errors import QueryError, ToolError
from mddb.targets import target_named

_NO_LINE = AsmLine(0, "")
_INTEGER = re.compile(r"\(?(-?[0-9]{1,20})\)?")
_REGISTER_NUMBER = re.compile(r"Reg:[1-9]")
_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}|\$\w+")
_WORD = re.compile(r"st\(\d\)|(?<![\w.#])[a-z]\w*|(?<=\$)\d+\b")
_SUFFIXES = frozenset(("Predicate", "OptionalDef"))


@dataclass(eq=False)
class _LineReading:
    """The result of assembling one line.

    instructions  the line's instructions; a macro gives several
    problem       the error, if there are no instructions
    mismatched    llvm-mc gave an instruction or a register that does not match the source
    """

    instructions: Sequence[McFacts] = ()
    problem: str | None = None
    mismatched: bool = False


class LlvmDecoder:
    """Decodes lines for an LLVM source. The first of its CPUs chooses the assembler's mode."""

    def __init__(self, db: Reader, group: CpuGroup, mc: str | None = None) -> None:
        source = group.source
        name, self._release = target_record(db, source.id)
        if not name:
            raise QueryError(f"{source.name} is not a whole target, which assembly needs")
        self._db = db
        self._source = source
        self._mc = mc
        self._target = target_named(name)
        cpu = next(iter(group.cpus), None)
        features = features_of(db, source, cpu) if cpu else None
        self._assembler = partial(McAssembler, self._target, cpu, features, self._takes_address)
        self._accesses = _accesses(db, group)
        self._reader = McReader(db, source)

    def decode(self, lines: Sequence[AsmLine]) -> list[Decoded]:
        programs = llvm_mc.programs(self._release, self._mc)
        readings = self._first_readable(programs, lines)
        # Try other llvm-mc releases. One of them may name the instruction as the source does.
        while any(each.mismatched for each in readings) and (program := next(programs, None)):
            with suppress(SetupError):
                outputs = self._assembler(program).assemble(lines)
                readings = list(map(self._second_reading, readings, outputs))
        return list(self._decoded(lines, readings))

    def _takes_address(self, inst: McInst) -> bool:
        opcode = self._reader.opcode(inst)
        return opcode is not None and (
            opcode.has("Branch", "Call")
            or any(slot.kind == "OPERAND_PCREL" for slot in opcode.operands)
        )

    def _first_readable(
        self, programs: Iterator[str], lines: Sequence[AsmLine]
    ) -> list[_LineReading]:
        failures = []
        for program in programs:
            name = os.path.basename(program)
            try:
                return list(map(cache(self._read), self._assembler(program).assemble(lines)))
            except SetupError as error:
                failures.append(f"{name} cannot assemble for {self._source.name} ({error})")
            except ForeignNumbersError:
                failures.append(f"{name} prints numbers that are not those of {self._source.name}")
        later = llvm_mc.FIRST_WITH_REGISTER_NAMES
        raise ToolError(
            f"{failures[0]}; name the llvm-mc that is built from that source with --mc or"
            f" ${llvm_mc.VARIABLE} (for most targets, release {later} or later also serves)"
        )

    def _read(self, output: McOutput) -> _LineReading:
        if output.error:
            return _LineReading(problem=output.error)
        try:
            return _LineReading([*map(self._reader.read, self._without_fillers(output))])
        except MismatchError as error:
            wanted = f"llvm-mc {self._release}" if self._release else "the source's own llvm-mc"
            return _LineReading(problem=f"{error}; use {wanted}", mismatched=True)

    def _second_reading(self, reading: _LineReading, output: McOutput) -> _LineReading:
        if reading.mismatched:
            with suppress(ForeignNumbersError):
                if (other := self._read(output)).instructions:
                    return other
        return reading

    def _decoded(
        self, lines: Sequence[AsmLine], readings: Sequence[_LineReading]
    ) -> Iterator[Decoded]:
        one_line = cache(self._one_line)
        vtype = None
        for line, reading in zip(lines, readings, strict=True):
            if line.lmul is not None or line.sew:
                vtype = type_by_comment(line, vtype)
            decoded, vtype = one_line(reading, vtype)
            yield Decoded(line, *decoded[1:])

    def _one_line(
        self, reading: _LineReading, vtype: VectorType | None
    ) -> tuple[Decoded, VectorType | None]:
        """A decoded line, and the vector type after it.

        A macro is timed as its last instruction. Its defs and uses cover the whole expansion.
        """
        instructions = reading.instructions
        if not instructions:
            return Decoded(_NO_LINE, problem=reading.problem), vtype
        *earlier, last = instructions
        defs, uses = self._accesses.of(last)
        flow = self._flow(last)
        for instruction in reversed(earlier):
            written, read = self._accesses.of(instruction)
            uses = read + [use for use in uses if not any(use.units <= w.units for w in written)]
            defs = [w for w in written if all(w.units != later.units for later in defs)] + defs
            flow = flow or self._flow(instruction)
        vtype = type_after(last, vtype)
        candidates = (self._candidate(last, vtype),)
        expansion = tuple(each.opcode.name for each in instructions) if earlier else ()
        decoded = Decoded(
            _NO_LINE,
            candidates,
            (*defs,),
            (*uses,),
            flow,
            expansion=expansion,
            memory=_memory_use(self._db, last.opcode.id),
            printed=None if earlier else last.printed,
        )
        return decoded, vtype

    def _without_fillers(self, output: McOutput) -> Sequence[McInst]:
        if len(output.instructions) == 1:
            return output.instructions
        opcodes = map(self._reader.opcode, output.instructions)
        kept = [not (opcode and opcode.name in self._target.llvm_mc.fillers) for opcode in opcodes]
        return list(compress(output.instructions, kept)) or output.instructions[-1:]

    def _candidate(self, facts: McFacts, vtype: VectorType | None) -> Match:
        """The match for an instruction.

        A RISC-V vector instruction becomes its pseudo for ``vtype``. If there is no such pseudo,
        the match is marked to be timed as the worst case.
        """
        base = facts.opcode
        chosen = pseudo_under(self._db, base, vtype) if vtype else None
        if chosen is None:
            match = candidate(base.id, base.name, 0, facts)
            return match._replace(vtype=WORST_CASE) if pseudos(self._db, base.id) else match
        pseudo = load(self._db, Instruction, chosen.pseudo_id)
        by_name = {slot.name: facts.operand(slot.number) for slot in base.operands}
        operands = tuple(by_name.get(slot.name) for slot in pseudo.operands)
        return candidate(pseudo.id, pseudo.name, 0, McFacts(pseudo, operands))

    def _flow(self, instruction: McFacts) -> Flow | None:
        for flow, pattern in self._target.llvm_mc.flow:
            if re.match(pattern, instruction.printed or ""):
                return flow
        has = instruction.opcode.has
        if has("Call") and not has("Return"):
            return "call"
        if not has("Return", "Branch", "IndirectBranch"):
            return None
        return "branch" if not has("Barrier") else "return" if has("Return") else "jump"


@remembered
def _memory_use(db: Reader, instruction_id: int) -> MemoryUse:
    opcode = load(db, Instruction, instruction_id)
    loads, stores = opcode.has("MayLoad"), opcode.has("MayStore")
    bits = next(filter(None, map(memory_bits, opcode.operands)), None)
    return MemoryUse(loads, stores, bits and bits // 8)


def decode_snippet_line(db: Reader, group: CpuGroup, line: SnippetLine) -> Decoded:
    """Decode an MCInst that is given by name, as llvm-exegesis gives it. No llvm-mc is needed.

    If the operand count differs from the source's, as it may between releases, all the operands are
    treated as unknown.
    """
    shown = AsmLine(0, line.opcode)
    opcode = opcode_named(db, group.source.id, line.opcode)
    if opcode is None:
        return Decoded(shown, problem=f"no instruction is called {line.opcode}")
    operands = line.operands if len(line.operands) == len(opcode.operands) else ()
    facts = McFacts(opcode, operands, "" if operands else None)
    defs, uses = _accesses(db, group).of(facts)
    return Decoded(shown, (candidate(opcode.id, opcode.name, 0, facts),), (*defs,), (*uses,))


@remembered
def _accesses(db: Reader, group: CpuGroup) -> Accesses:
    return Accesses(db, group)


class ForeignNumbersError(Exception):
    """llvm-mc printed opcodes or registers as numbers, and its numbering is not the source's."""


class MismatchError(Exception):
    """The source lacks an instruction or a register, or gives the instruction other operands."""


@remembered
def opcode_named(db: Reader, source_id: int, name: str) -> Instruction | None:
    return next(iter(load_matching(db, Instruction, source_id=source_id, name=name)), None)


@remembered
def _opcode_numbered(db: Reader, source_id: int, number: int) -> Instruction | None:
    return next(iter(load_matching(db, Instruction, source_id=source_id, opcode=number)), None)


class McReader:
    """Looks up llvm-mc's opcodes and registers in the source, and checks that the two agree."""

    def __init__(self, db: Reader, source: Source) -> None:
        self._db = db
        self._source = source
        self._registers = registers(db, source.id)
        self._operand = cache(self._read_operand)
        # The (opcode, register number) pairs that have been checked against the printed text.
        self._checked: set[tuple[int, str]] = set()

    def opcode(self, inst: McInst) -> Instruction | None:
        if inst.name is None:
            return _opcode_numbered(self._db, self._source.id, inst.opcode)
        return opcode_named(self._db, self._source.id, inst.name)

    def read(self, inst: McInst) -> McFacts:
        opcode = self.opcode(inst)
        agrees = opcode is not None and opcode.opcode == inst.opcode
        numbered = {(inst.opcode, x) for x in inst.operands if _REGISTER_NUMBER.match(x)}
        if inst.name is None and not (opcode and self._is_bundled_as(inst, opcode)):
            raise ForeignNumbersError
        if numbered and not agrees:
            raise ForeignNumbersError
        if opcode is None:
            raise MismatchError(
                f"llvm-mc takes it for {inst.name}, which {self._source.name} lacks"
            )
        operands = _with_tied_defs([*map(self._operand, inst.operands)], opcode)
        if not (numbered <= self._checked or self._registers_agree(inst, opcode, operands)):
            raise ForeignNumbersError
        self._checked |= numbered
        if not agrees and not _fits(operands, opcode):
            raise MismatchError(f"llvm-mc's {opcode.name} has other operands than the source's")
        return McFacts(opcode, operands, inst.printed)

    def _is_bundled_as(self, inst: McInst, opcode: Instruction) -> bool:
        """Whether a bundled instruction that llvm-mc only numbers is really ``opcode``.

        The printed text, the operand count and the bundle's own opcode number must match the
        source.
        """
        bundle = opcode_named(self._db, self._source.id, BUNDLE)
        rest = "".join(inst.printed.split())
        asm = "".join((opcode.alternatives[0].asm or "").split())
        for literal in filter(None, _PLACEHOLDER.split(asm)):
            _, found, rest = rest.partition(literal)
            if not found:
                return False
        same_operands = len(inst.operands) == len(opcode.operands)
        return same_operands and bundle is not None and bundle.opcode == inst.bundle

    def _read_operand(self, operand: str) -> McOperand:
        kind, _, text = operand.partition(":")
        if kind != "Reg":
            if kind in ("Imm", "Expr") and (number := _INTEGER.fullmatch(text)):
                return int(number[1])
            return Opaque.EXPRESSION if kind == "Expr" else Opaque.FLOAT
        if text in ("0", "", "NoRegister"):
            return ""
        if text.isdecimal():
            if int(text) not in self._registers.by_number:
                raise ForeignNumbersError
            return self._registers.by_number[int(text)].name
        if text not in self._registers.by_name:
            raise MismatchError(f"{self._source.name} has no register {text}")
        return text

    def _registers_agree(
        self, inst: McInst, opcode: Instruction, operands: tuple[McOperand, ...]
    ) -> bool:
        """Whether the registers in the printed text are consistent with the operands.

        This detects a source that numbers its opcodes as llvm-mc does, but not its registers.
        """
        index = self._registers
        symbols = " ".join(each for each in inst.operands if each.startswith("Expr:"))
        words = {*_WORD.findall(inst.printed.partition(" ")[2])} - {*_WORD.findall(symbols)}
        in_text = {word: index.by_asm_name[word] for word in words if word in index.by_asm_name}
        # Skip predicate operands and optional defs, which Arm prints as part of the mnemonic.
        suffixes = {slot.number for slot in opcode.operands if _SUFFIXES.intersection(slot.flags)}
        in_operands = [
            index.by_name[each]
            for number, each in enumerate(operands)
            if each and isinstance(each, str) and number not in suffixes
        ]
        # Report a mismatch only if the text has a register that the operands lack, and also the
        # reverse. A register list causes the first alone, and an alias the second.
        has_stray = any(
            all(units.isdisjoint(x.units) for x in in_operands) for units in in_text.values()
        )
        has_unnamed = any(
            all(units.isdisjoint(each.units) for units in in_text.values())
            for each in in_operands
            if not each.constant
        )
        return not (has_stray and has_unnamed)


def _with_tied_defs(operands: list[McOperand], opcode: Instruction) -> tuple[McOperand, ...]:
    """The operands, with each empty tied def (left by Arm's parser) copied from its use."""
    for operand, slot in zip(operands, opcode.operands, strict=False):
        if slot.tied_to is not None and not operands[slot.tied_to] and isinstance(operand, str):
            operands[slot.tied_to] = operand
    return tuple(operands)


def _fits(operands: tuple[McOperand, ...], opcode: Instruction) -> bool:
    extra = len(operands) - len(opcode.operands)
    if extra < 0 or (extra and not opcode.has("Variadic")):
        return False
    return all(
        isinstance(operand, str) or slot.kind != "OPERAND_REGISTER"
        for operand, slot in zip(operands, opcode.operands, strict=False)
    )
