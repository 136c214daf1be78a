"""Decodes assembly for a GCC port, from the best evidence that each line has.

A ``-dP`` comment gives the insn's RTL. A ``-dp`` comment names the pattern and alternative, and the
operands are then read by matching its templates. A line with neither comment can be any alternative
whose template and operands match the line.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import takewhile

from mddb.catalog.features import has_instruction
from mddb.catalog.matches import INSTRUCTION, Match
from mddb.catalog.reader import Reader
from mddb.catalog.sources import CpuGroup
from mddb.decode import Access, Decoded, MemoryUse, candidate, hidden_templates
from mddb.decode.gcc.operands import Binding
from mddb.decode.gcc.search import LineText, search_of
from mddb.decode.gcc.shapes import Shapes
from mddb.description.assembly import AsmLine, InsnNote
from mddb.description.port_code import UNKNOWN_TEXT, Template
from mddb.description.rtx import Rtx
from mddb.errors import QueryError
from mddb.port_c.rtlanal import effects, numbers, read, written
from mddb.port_c.values import mode_size
from mddb.recog.insns import DecodedInsn, by_flow
from mddb.recog.rtl import operands_of, read_rtl, substituted
from mddb.timing import timing_model

# The assumed limit on the number of lines that one insn prints.
_LONGEST_INSN = 24
_NOWHERE = AsmLine(0, "")


class GccDecoder:
    """Decodes lines for a GCC source. Prefers insns that the CPUs support and have timings for."""

    def __init__(self, db: Reader, cpu_group: CpuGroup) -> None:
        source = cpu_group.source
        if not db.rows("assembly/has_templates", source=source.id):
            raise QueryError(f"{source.name} holds no output templates, which assembly needs")
        self._db = db
        self._group = cpu_group
        self._search = search_of(db, cpu_group.source.id)
        self._port = self._search.port
        # Cache the results, so that repeated lines share the same candidate objects.
        self._text = cache(self._search.text)
        self._templates_of = cache(self._port.templates_of)
        self._plain = cache(self._plain_by_shape)
        self._named = cache(self._named_by_shape)
        self._shapes = Shapes(self._search)
        self._is_unscheduled = re.compile(self._port.syntax.unscheduled or " ").fullmatch
        self._available = cache(self._is_available)
        self._latencies = cache(self._latencies_of)

    def decode(self, lines: Sequence[AsmLine]) -> list[Decoded]:
        decoded: list[Decoded] = []
        while (index := len(decoded)) < len(lines):
            line = lines[index]
            found = self._noted(line, line.note, _following(lines, index)) if line.note else None
            first, further = found or self._unnoted(lines, index)
            decoded.append(Decoded(line, *first[1:]))
            for each in lines[index + 1 : index + 1 + further]:
                decoded.append(Decoded(each, first.candidates, continues=True))
        return decoded

    def _texts(self, lines: Iterable[AsmLine]) -> tuple[LineText, ...]:
        return tuple(self._text(each.text, each.directives) for each in lines)

    def _unnoted(self, lines: Sequence[AsmLine], index: int) -> tuple[Decoded, int]:
        """Decode a line that has no ``-dp`` note, and count the other lines of its insn."""
        line = lines[index]
        text = self._text(line.text, line.directives)
        if self._is_unscheduled(text.mnemonic):
            return Decoded(line, continues=True), 0
        single = self._plain(text, False)
        is_last = index + 1 == len(lines) or lines[index + 1].note
        if not (is_last or (single.candidates and self._stands_alone(lines[index + 1], line))):
            insns, length = self._search.sequence(text, self._texts(_following(lines, index)))
            if insns:
                return self._shapes.alone(self._decoded(insns, text)), length - 1
        return single if single.candidates else self._plain(text, True), 0

    def _stands_alone(self, line: AsmLine, before: AsmLine) -> bool:
        """Whether a line can be decoded alone, and does not share a source line with ``before``."""
        text = self._text(line.text, line.directives)
        decodes = self._is_unscheduled(text.mnemonic) or self._plain(text, False).candidates
        return bool(decodes) and line.number != before.number

    def _plain_by_shape(self, text: LineText, in_sequence: bool) -> Decoded:
        decode = partial(self._decode_plain, text, in_sequence)
        return self._shapes.decoded(text, in_sequence, decode)

    def _named_by_shape(
        self, key: tuple[str, int], text: LineText, more: tuple[LineText, ...]
    ) -> Decoded:
        decode = partial(self._decode_named, key, text, more)
        return self._shapes.alone(decode()) if more else self._shapes.decoded(text, key, decode)

    def _decode_plain(self, text: LineText, in_sequence: bool) -> Decoded:
        """Decode a line from its text. ``in_sequence`` looks in templates of several lines."""
        search = self._search
        if in_sequence:
            search.binder.tested.add_everything()
        insns = search.part_of_sequence(text) if in_sequence else search.single(text)
        if not insns:
            return Decoded(_NOWHERE, problem=self._problem(text) if in_sequence else None)
        likely = search.likeliest(insns)
        likely = [x for x in likely if self._available(x.alternative.instruction_id)] or likely
        likely.sort(key=lambda insn: not self._latencies(insn.alternative[:3]))
        decoded = self._decoded(by_flow(likely, text.operands), text)
        return decoded._replace(
            maybe_atomic=self._atomic_twin(insns, likely), in_sequence=in_sequence
        )

    def _atomic_twin(self, insns: Sequence[DecodedInsn], kept: Sequence[DecodedInsn]) -> str | None:
        """The name of an atomic insn that prints the line too, and has another latency."""
        usual = {latency for insn in kept for latency in self._latencies(insn.alternative[:3])}
        atomic = (x.alternative for x in insns if "atomic" in x.alternative.name)
        return next((x.name for x in atomic if not self._latencies(x[:3]) <= usual), None)

    def _problem(self, text: LineText) -> str:
        if not self._search.is_known(text):
            hidden = hidden_templates(self._db, self._group.source)
            return f"no template prints {text.mnemonic or 'this'}{hidden}"
        return (
            f"no template prints {text.mnemonic} with these operands;"
            f" ask for {text.mnemonic} alone to see its forms"
        )

    def _is_available(self, instruction_id: int) -> bool:
        source, _, cpus = self._group
        return any(has_instruction(self._db, source, x, instruction_id) is not False for x in cpus)

    def _latencies_of(self, alternative: tuple[int, str, int]) -> set[int | None]:
        """An alternative's latencies on the CPU. Having none suggests that it is for other CPUs."""
        identity, name, number = alternative
        match = Match(identity, name, INSTRUCTION, (number,))
        insns = timing_model(self._db, self._group).insns(match)
        return {x.timing.latency for insn in insns for x in insn.outcomes if x.timing}

    def _noted(
        self, line: AsmLine, note: InsnNote, following: Sequence[AsmLine]
    ) -> tuple[Decoded, int] | None:
        """Decode a line by its ``-dp`` note, and count the other lines of its insn.

        None if the description lacks the noted pattern, as when another release wrote the note.
        """
        key = note.pattern, note.alternative or 0
        templates = self._templates_of(*key)
        if not templates:
            return None
        if all(each.mnemonic == "" for each in templates) and note.alternative is not None:
            # The noted alternative prints nothing, so use the alternative that matches the text.
            plain = self._plain(self._text(line.text, line.directives), False)
            matching = (x.alternatives for x in plain.candidates if x.name == note.pattern)
            key = note.pattern, (next(matching, None) or (note.alternative,))[0]
            templates = self._templates_of(*key)
        further = max(
            sum(each.number == line.number for each in following),
            min(len(following), max(map(_further_lines, templates))),
        )
        text, *more = self._texts([line, *following[:further]])
        if note.rtl and (dumped := self._dumped(templates, note.rtl, text)):
            return self._shapes.alone(self._decoded(dumped, text)), further
        return self._named(key, text, tuple(more)), further

    def _dumped(self, templates: Sequence[Template], rtl: str, text: LineText) -> list[DecodedInsn]:
        """The insns built from the RTL of a ``-dP`` comment; empty if no pattern matches it."""
        dump = read_rtl(rtl)
        parts = [each for each in dump.args if type(each) is Rtx] if dump else []
        if not parts:
            return []
        register = self._search.parser.register
        body = substituted(parts[0], {}, {}, register)
        notes = (note for each in parts[1:] for note in each.parts() if note.mode == "REG_UNUSED")
        unused = tuple(substituted(note.args[0], {}, {}, register) for note in notes if note.args)
        insns = []
        for key in dict.fromkeys(each.alternative_id for each in templates):
            alternative = self._port.alternative(key)
            operands = operands_of(alternative.pattern, body) if alternative.pattern else None
            if operands is not None:
                insns.append(
                    DecodedInsn(self._port, alternative, body, operands, dict(text.flags), unused)
                )
        return insns

    def _decode_named(
        self, key: tuple[str, int], text: LineText, more: tuple[LineText, ...]
    ) -> Decoded:
        """Decode a line as the pattern and alternative in ``key``, which a ``-dp`` note names."""
        templates, search = self._templates_of(*key), self._search
        if insns := search.among(templates, text, more):
            return self._decoded(insns, text)
        listed = tuple(register for _, register in search.parser.named_in(text.operands))
        for each in dict.fromkeys(each.alternative_id for each in templates):
            alternative = self._port.alternative(each)
            binding = search.binder.completed(alternative, Binding({}, {}, listed))
            insns.append(search.insn(alternative, binding, text))
        decoded, plain = self._decoded(insns, text), self._plain(text, False)
        search.binder.tested.add_everything()
        # The noted insn's templates do not match. Keep that insn, but take the registers from any
        # other insn whose template does match.
        if not plain.candidates:
            return decoded
        return plain._replace(candidates=decoded.candidates, flow=decoded.flow)

    def _decoded(self, insns: Sequence[DecodedInsn], text: LineText) -> Decoded:
        candidates = tuple(
            candidate(x.alternative.instruction_id, x.alternative.name, x.alternative.number, x)
            for x in insns
        )
        first = insns[0]
        defs, uses = (self._registers(of(first.effects), text) for of in (written, read))
        hidden = not all(map(numbers, read(first.effects)))
        return Decoded(
            _NOWHERE,
            candidates,
            defs,
            uses,
            first.flow,
            memory=_memory_use(insns),
            hidden_use=hidden,
        )

    def _registers(self, registers: Iterable[Rtx], text: LineText) -> tuple[Access, ...]:
        """An `Access` for each register. A register that the line names keeps that spelling."""
        parser = self._search.parser
        names = {register.args[0]: name for name, register in parser.named_in(text.operands)}
        units: dict[int, set[int]] = {}
        for each in registers:
            if (span := numbers(each)) and span[0] not in parser.zero_registers:
                units.setdefault(span[0], set()).update(span)
        return tuple(
            Access(
                names.get(first) or "/".join(map(parser.name_of, sorted(taken))),
                frozenset(taken),
            )
            for first, taken in units.items()
        )


def _following(lines: Sequence[AsmLine], index: int) -> list[AsmLine]:
    """The lines that may belong to the insn at ``index``: those up to the next ``-dp`` note."""
    return list(takewhile(lambda each: not each.note, lines[index + 1 : index + _LONGEST_INSN]))


def _memory_use(insns: Sequence[DecodedInsn]) -> MemoryUse:
    """Whether a line loads or stores, and how many bytes.

    The size comes from the first insn if that accesses an integer. Otherwise it is the smallest
    size among all the insns.
    """
    sets = [each.args for each in effects(insns[0].body) if each.code == "set"]
    loads = any(part.code == "mem" for _, source in sets for part in source.parts())
    stores = any(target.code == "mem" for target, _ in sets)
    if not (loads or stores):
        return MemoryUse()
    modes = [x.mode or "" for insn in insns for x in insn.body.parts() if x.code == "mem"]
    sizes = map(mode_size, modes[:1] if modes[0] in ("QI", "HI", "SI", "DI") else modes)
    return MemoryUse(loads, stores, min(filter(None, sizes), default=None))


def _further_lines(template: Template) -> int:
    """The most lines that a template prints after its first. Unknown text may be many lines."""
    text = f"{template.operands}\n{template.rest or ''}"
    if template.mnemonic is None or text.rstrip().endswith(UNKNOWN_TEXT):
        return _LONGEST_INSN
    return len((template.rest or "").splitlines())
