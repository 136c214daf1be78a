"""Reads a line's memory addresses, computed results and flags from its text.

Neither compiler's description gives a whole address. The RTL that mddb builds from plain text has
no scale or symbol, and an MCInst's offset is encoded by C++. So the operands are parsed from the
text, using the rules in the target's `LineEffects`.
"""

import ast
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from string import ascii_lowercase
from typing import NamedTuple, TypeAlias, TypeVar

from mddb.decode import Access, Decoded
from mddb.targets import Target

T = TypeVar("T")
Units: TypeAlias = frozenset[Hashable]
_DefsAndUses: TypeAlias = tuple[Sequence[Access], Sequence[Access]]


class Operation(NamedTuple):
    """A binary operation on two values. ``operator`` is named as in Python's `ast`."""

    operator: str
    left: "Term"
    right: "Term"


class Bytes(NamedTuple):
    """A range of memory."""

    address: "Term"
    size: int


# A symbolic value, just before the line runs: a number, a symbol's name, the contents of a register
# (`Units`) or of memory (`Bytes`), or an operation. None means unknown.
Term: TypeAlias = int | str | Units | Operation | Bytes | None


class Effects(NamedTuple):
    """The effects of one line.

    load     the memory that it reads
    store    the memory that it writes
    results  the new value of each register or range of memory, where that value is known
    """

    load: Bytes | None
    store: Bytes | None
    results: Mapping[Units | Bytes, Term]


# The symbol for the address of the line that follows.
NEXT_ADDRESS = "."
STACK_SLOTS = 8
_NO_EFFECTS = Effects(None, None, {})
_MOST_OPERANDS = 4
_MOST_SUMMANDS = 8
_BLANKS = re.compile(r" (?=\W)|(?<=[^\w ]) ")
# A shift or an extension belongs to the operand before it.
_OPERAND = re.compile(
    r"(?:\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|,(?:[al]s[lr]|ro?r|msl|[su]xt[bhwx]|mul)\b|[^,])+"
)
_SCALED = re.compile(r",(?:lsl|[su]xt[wx])\b ?(\d\d?)?")
_IN_BRACKETS = re.compile(r"(?:\w+ ptr ?)?([^\[]*)\[(.*)\](!?)|\w+ ptr (.*)", re.IGNORECASE)
_IN_PARENTHESES = re.compile(r"(?!%\w+\([^()]*\)$)(.*)\(([^,()]*),?([^,()]*),?(\d?)\)(!?)")
_SUMMAND = re.compile(r"([-+,]*)(?:(\d)\*)?(%\w+\([^()]*\)|:\w+:.*|[\w.$@]+:?)(?:\*(\d{1,20}))?")
_NUMBER = re.compile(r"0x[0-9a-f]{1,16}|[1-9]\d{0,19}|0", re.IGNORECASE)
_REGISTER_LIKE = re.compile(
    r"\$\w+|[a-z]{1,3}\d+[a-z]?(\..*)?|\d.*|[re]?[a-ds][xip]|.p|pc|lr|ra|\."
)
_SLOT = re.compile(r"\bst\b(?:\((\d)\))?")


class EffectReader:
    """Reads the effects of one target's lines."""

    def __init__(self, target: Target) -> None:
        self._facts = facts = target.effects
        self._zero = re.compile(target.gcc_syntax.zero or "(?!)")
        self._narrow = re.compile(facts.narrow or "(?!)", re.IGNORECASE)
        intel = target.lines.intel
        self._intel = re.compile(rf"\[|ptr |\b(?:{intel})\b", re.IGNORECASE) if intel else None
        views = re.compile(facts.views or "(?!)")
        self._plain_name = cache(partial(_plain_name, views))
        self._rewrites = [(re.compile(old), new) for old, new in facts.rewrites]
        self._sizes = [(re.compile(pattern), size) for pattern, size in facts.sizes.items()]
        self._result_rules = cache(partial(_rules_of, facts.results))
        self._stack_rules = cache(partial(_rules_of, facts.register_stack))
        self._step = cache(self._stack_step)
        self._flags_of = cache(self._flags)
        self.holds_result = re.compile(facts.returned or "(?!)", re.IGNORECASE).fullmatch
        self._cache: dict[Hashable, Effects] = {}
        self.follows_memory = bool(facts.results)

    def of(self, line: Decoded) -> Effects:
        if line.line.unrelocated:
            return _NO_EFFECTS
        text = _text(line)
        if (key := (text, id(line.defs))) not in self._cache:
            self._cache[key] = self._read(line, text)
        return self._cache[key]

    def registers(self, line: Decoded, slots: list[int], in_loop: bool) -> _DefsAndUses:
        """A line's defs and uses, with each flag and each x87 stack slot as a separate register.

        ``slots`` has the physical register of each stack slot, top first, and is updated in place.
        In a loop, the stack pointer is left out of the defs of a push or pop, because its update
        has no latency.
        """
        facts = self._facts
        if not (facts.register_stack or facts.flags):
            return line.defs, line.uses
        text = _text(line).lower()
        mnemonic, _, operands = text.removeprefix("lock ").partition(" ")
        defs, uses = self._on_stack(line, mnemonic, operands, slots)
        if in_loop and self._step(text):
            defs = [each for each in defs if not each.name.endswith("sp")]
        written, read = self._flags_of(mnemonic)
        return _with_flags(defs, facts.flags, written), _with_flags(uses, facts.flags, read)

    def _flags(self, mnemonic: str) -> list[Units]:
        """Two sets of flags: those that a mnemonic writes, and those that it reads."""
        tables = self._facts.flags_written, self._facts.flags_read
        letters = (
            next(x for key, x in table.items() if re.fullmatch(key, mnemonic)) for table in tables
        )
        return list(map(frozenset, letters))

    def _on_stack(
        self, line: Decoded, mnemonic: str, operands: str, slots: list[int]
    ) -> _DefsAndUses:
        """A line's defs and uses on the x87 stack. Applies its pushes and pops to ``slots``."""
        rules = self._stack_rules(mnemonic)
        numbers = [int(n or 0) % STACK_SLOTS for n in _SLOT.findall(operands)] if rules else []
        if (rule := rules.get(len(numbers))) is None:
            return line.defs, line.uses
        in_order = numbers if "%" in operands else numbers[::-1]
        depth_of = dict(zip(ascii_lowercase, in_order, strict=False)) | {"0": 0, "1": 1}

        def accesses(letters: str, declared: Sequence[Access]) -> list[Access]:
            depths = (depth_of[letter] for letter in letters)
            stacked = (Access(f"st({n})", frozenset([("st", slots[n])])) for n in depths)
            return [*stacked, *(each for each in declared if not _SLOT.match(each.name))]

        uses = accesses(rule.reads, line.uses)
        slots[:] = slots[-rule.pushes :] + slots[: -rule.pushes]
        defs = accesses(rule.writes, line.defs)
        other = depth_of.get(rule.swaps, 0)
        slots[0], slots[other] = slots[other], slots[0]
        slots[:] = slots[rule.pops :] + slots[: rule.pops]
        return defs, uses

    def _stack_step(self, text: str) -> int:
        """The bytes that a push or pop adds to the stack pointer; 0 for any other line."""
        steps = self._facts.stack_steps.items()
        return next((step for pattern, step in steps if re.match(pattern, text, re.IGNORECASE)), 0)

    def _read(self, line: Decoded, text: str) -> Effects:
        step = self._step(text) if self._facts.stack_steps else 0
        att = self._intel is not None and ("%" in text or not self._intel.search(text))
        text = text.replace("#", "").replace(", ", ",")
        for pattern, replacement in self._rewrites:
            if pattern.search(text):
                text = pattern.sub(replacement, text)
        mnemonic, _, rest = text.partition(" ")
        loads, stores, size = line.memory
        rules = self._result_rules(mnemonic.lower())
        if not (loads or stores or step or rules):
            return _NO_EFFECTS
        texts = _OPERAND.findall(_BLANKS.sub("", rest) if " " in rest else rest)
        if self._intel and not att:
            texts.reverse()
        if loads or stores:
            size = next((n for pattern, n in self._sizes if pattern.match(text.lower())), size)
        units_by_name = {
            self._plain_name(each.name): each.units for each in (*line.defs, *line.uses)
        }
        operands = _Operands(
            lambda name: units_by_name.get(self._plain_name(name)),
            self._zero,
            att,
            abs(step) or size or 0,
        )
        terms = operands.read(texts, post_indexed=not self._intel)
        in_memory = [each for each in terms if isinstance(each, Bytes) and each.size]
        accessed = in_memory[0] if len(in_memory) == 1 else None
        load, store = accessed if loads else None, accessed if stores else None
        if step:
            terms.append(top := operands.top_of_stack(step))
            load, store = (accessed, top) if step < 0 else (top, None)
        results = operands.steps
        # If the line loads but no address was parsed, as in a load from a label, leave the result
        # unknown. The rule would give the label's address, not the value stored there.
        rule = None if loads and not (load or step) else rules.get(len(terms))
        if rule == "":
            results.update((each.units, each.units) for each in line.defs)
        elif rule and not any(map(self._narrow.fullmatch, texts)):
            letters = dict(zip(ascii_lowercase, terms, strict=False))
            name, expression = _parsed(rule)
            if isinstance(result := letters[name], frozenset | Bytes):
                results[result] = _term(expression, letters)
        return Effects(load, store, results)


def _with_flags(accesses: Sequence[Access], names: Sequence[str], flags: Units) -> list[Access]:
    return [each._replace(units=flags) if each.name in names else each for each in accesses]


class _Operands:
    """Parses one line's operands. ``steps`` collects the new values of written-back registers."""

    def __init__(
        self, register: Callable[[str], Units | None], zero: re.Pattern[str], att: bool, size: int
    ) -> None:
        self._register = register
        self._zero = zero
        self._att = att
        self._size = size
        self.steps: dict[Units | Bytes, Term] = {}

    def top_of_stack(self, step: int) -> Bytes:
        """The memory that a push writes, or that a pop reads."""
        if isinstance(pointer := self._word("sp"), frozenset):
            self.steps[pointer] = Operation("Add", pointer, step)
        return Bytes(Operation("Add", pointer, min(step, 0)), abs(step))

    def read(self, texts: Iterable[str], post_indexed: bool) -> list[Term]:
        terms: list[Term] = []
        for text in texts:
            if post_indexed and terms and isinstance(last := terms[-1], Bytes):
                if isinstance(last.address, frozenset):
                    self.steps[last.address] = Operation("Add", last.address, self._sum(text))
            else:
                terms.append(self._operand(text))
        return terms

    def _operand(self, text: str) -> Term:
        if not text.isdigit() and (units := self._register(text)):
            return units
        if self._att:
            if text.startswith("$"):
                return self._sum(text[1:])
            is_register = text.startswith("%") and ":" not in text
            text = text.replace("%", "").removeprefix("*")
            if is_register:
                return self._register(text)
        if found := _IN_BRACKETS.fullmatch(text):
            before, inside, stepped, bare = found.groups("")
            base, whole = inside.partition(",")[0], f"{before}+{inside}{bare}"
        elif found := _IN_PARENTHESES.fullmatch(text):
            before, base, index, scale, stepped = found.groups()
            whole = f"{before}+{base}" + (f"+{index}*{scale or 1}" if index else "")
        else:
            return Bytes(self._sum(text), self._size) if self._att else self._sum(text)
        address = self._sum(whole)
        if stepped and isinstance(register := self._word(base), frozenset):
            self.steps[register] = address
        return Bytes(address, self._size)

    def _sum(self, text: str) -> Term:
        if _NUMBER.fullmatch(text):
            return self._word(text)
        text = _SCALED.sub(lambda shift: f"*{1 << int(shift[1] or 0)}", text).rstrip("+")
        terms: list[Term] = []
        end, relative = 0, False
        for found in _SUMMAND.finditer(text):
            sign, before, word, after = found.groups()
            if found.start() != end or (end and not sign and text[end - 1] != ":"):
                return None
            end, factor = found.end(), int(before or after or 1) * (-1 if "-" in sign else 1)
            if word.lower() == "rip":
                relative = True
            elif (term := self._word(word)) is None or (isinstance(term, str) and sign == ","):
                return None
            else:
                terms.append(term if factor == 1 else Operation("Mult", term, factor))
        if relative and str not in map(type, terms):
            # A displacement of 0 has not been relocated yet, so the address is unknown.
            terms.append(NEXT_ADDRESS if any(terms) else None)
        if end != len(text) or not 0 < len(terms) <= _MOST_SUMMANDS:
            return None
        total, *others = terms
        for other in others:
            total = Operation("Add", total, other)
        return total

    def _word(self, word: str) -> Term:
        if _NUMBER.fullmatch(word):
            number = int(word, 0)
            # Read 32-bit and 64-bit numbers as signed, since disassemblers print them unsigned.
            bits = number.bit_length()
            return number - (1 << bits) if bits in (32, 64) else number
        if self._zero.fullmatch(word.lower()):
            return 0
        return self._register(word) or (None if _REGISTER_LIKE.fullmatch(word.lower()) else word)


def _plain_name(views: re.Pattern[str], name: str) -> str:
    """The name shared by all widths of a register, such as x0 and w0."""
    found = views.fullmatch(name := name.lower())
    return "".join(found.groups("")) if found else name


def _text(line: Decoded) -> str:
    return line.printed or " ".join(line.line.text.split())


def _rules_of(rules: Mapping[str, T], mnemonic: str) -> dict[int, T]:
    """For each operand count, the first of ``rules`` whose pattern matches the mnemonic.

    A pattern is matched against the mnemonic and one letter for each operand, as in ``add abc``.
    """
    return {
        count: rule
        for pattern, rule in reversed(list(rules.items()))
        for count in range(_MOST_OPERANDS + 1)
        if re.fullmatch(pattern, f"{mnemonic} {ascii_lowercase[:count]}".strip())
    }


@cache
def _parsed(rule: str) -> tuple[str, ast.expr]:
    name, _, expression = rule.partition(" = ")
    return name, ast.parse(expression, mode="eval").body


def _term(node: ast.expr, named: Mapping[str, Term]) -> Term:
    match node:
        case ast.BinOp(left, operator, right):
            return Operation(type(operator).__name__, _term(left, named), _term(right, named))
        case ast.Name(name):
            return named[name]
        case ast.Attribute(ast.Name(name), "address"):
            return operand.address if isinstance(operand := named[name], Bytes) else None
    return int(ast.literal_eval(node))
