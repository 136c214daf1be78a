"""What a selection pattern mentions: operators, types, instructions and memory effects.

A target has up to a hundred thousand patterns but only a few thousand words in them, so the
printed text is scanned word by word and no tree is built.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mddb.ingest.llvm.normalise.operands import value_types
from mddb.ingest.llvm.tablegen.records import Record, Records

MAX_FRAGMENT_NESTING = 100

# Bits of Mentions.effects. They hold through fragments.
MAY_LOAD = 1
MAY_STORE = 2
SIDE_EFFECTS = 4
BITCAST = 8
NEVER_MATCHES = 16  # null_frag, or a fragment with no alternative
NESTED_INSTRUCTIONS = 32  # a fragment brings instructions of its own

_PROPERTIES = {"SDNPMayLoad": MAY_LOAD, "SDNPMayStore": MAY_STORE, "SDNPSideEffect": SIDE_EFFECTS}
_NARROWED_MEMORY = frozenset(
    {"IntrArgMemOnly", "IntrInaccessibleMemOnly", "IntrInaccessibleMemOrArgMemOnly"}
)
_WORD = re.compile(r"(\(?[^\s()\[\],:]+)(?::[^\s()\[\],]*)?")
_VECTOR_TYPE = re.compile(r"(?:nx)?v\d")
_PARENTHESIS = re.compile(r"[()]")

Operator = tuple[str, str | None]


class Mentions(NamedTuple):
    """What a pattern mentions. ``instructions`` has a name as often as it is written."""

    operators: tuple[Operator, ...] = ()
    types: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    effects: int = 0


class _Word(NamedTuple):
    """What one word mentions. ``any_of`` marks a vector class, which has any one of its types."""

    mentions: Mentions = Mentions()
    cast: str | None = None
    any_of: bool = False


class MentionScanner:
    """Finds what patterns mention.

    Types and instructions are followed into fragments; operators only into anonymous ones.
    """

    def __init__(self, records: Records) -> None:
        self._records = records
        self._word = cache(self._describe)
        self._combined = cache(self._combine)
        self._types = cache(self._types_of)
        self._heights: dict[str, int] = {}
        self._depth = 0

    def scan(self, text: str) -> Mentions:
        return self._combined(tuple(_WORD.findall(text)))

    def _combine(self, words: tuple[str, ...]) -> Mentions:
        all_operators: list[Operator] = []
        typed_words: dict[str, None] = {}
        all_instructions: list[str] = []
        all_effects = 0
        outer_cast = None
        for word in words:
            (operators, types, instructions, effects), cast, _ = self._word(word)
            if outer_cast and operators:
                operators = ((operators[0][0], outer_cast), *operators[1:])
            outer_cast = cast
            all_operators += operators
            if types:
                typed_words[word] = None
            all_instructions += instructions
            all_effects |= effects
        return Mentions(
            tuple(dict.fromkeys(all_operators)),
            self._types(tuple(typed_words)),
            tuple(all_instructions),
            all_effects,
        )

    def _types_of(self, words: tuple[str, ...]) -> tuple[str, ...]:
        """The types that the words mention. If one of a vector class's is stated, only that one."""
        described = list(map(self._word, words))
        stated = {name for word in described if not word.any_of for name in word.mentions.types}
        types: list[str] = []
        for word in described:
            chosen = [name for name in word.mentions.types if word.any_of and name in stated]
            types += chosen or word.mentions.types
        return tuple(dict.fromkeys(types))

    def _describe(self, word: str) -> _Word:
        applied = word.startswith("(")
        record = self._records.get(word.removeprefix("("))
        if record is None:
            return _Word()
        if record.name == "null_frag":
            return _Word(Mentions(effects=NEVER_MATCHES))
        if record.is_a("PatFrags"):
            return _Word(self._fragment(record))
        if record.is_a("ValueType"):
            return _Word(Mentions(types=value_types(record)), record.name if applied else None)
        if record.is_a("Instruction"):
            return _Word(Mentions(instructions=(record.name,) if applied else ()))
        is_operator = applied or record.is_a("SDNode") or record.is_a("ComplexPattern")
        operators = ((record.name, None),) if is_operator and not record.anonymous else ()
        types = value_types(record)
        any_of = len(types) > 1 and any(map(_VECTOR_TYPE.match, types))
        return _Word(Mentions(operators, types, (), _effects(record, applied)), None, any_of)

    def _fragment(self, fragment: Record) -> Mentions:
        text = fragment.text("Fragments") or "[]"
        self._depth += 1
        _check_nesting(fragment, self._depth)
        body = self.scan(text)
        # Fragments that were scanned before add nothing to the depth, but they do nest.
        inner = (self._heights.get(word.removeprefix("("), 0) for word in _WORD.findall(text))
        self._heights[fragment.name] = 1 + max(inner, default=0)
        _check_nesting(fragment, self._heights[fragment.name])
        # Flags are inferred from the first alternative that can match.
        alternatives = (self.scan(alternative).effects for alternative in _alternatives(text))
        effects = next((each for each in alternatives if not each & NEVER_MATCHES), NEVER_MATCHES)
        self._depth -= 1
        return Mentions(
            body.operators if fragment.anonymous else ((fragment.name, None),),
            body.types,
            tuple(dict.fromkeys(body.instructions)),
            effects | (NESTED_INSTRUCTIONS if body.instructions else 0),
        )


def _check_nesting(fragment: Record, levels: int) -> None:
    if levels > MAX_FRAGMENT_NESTING:
        limit = MAX_FRAGMENT_NESTING
        message = f"fragments refer to themselves, or nest deeper than the limit of {limit}"
        raise fragment.error(message)


def _alternatives(text: str) -> Iterator[str]:
    depth = start = 0
    for bracket in _PARENTHESIS.finditer(text):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            yield text[start : bracket.end()]
            start = bracket.end()


def _effects(record: Record, applied: bool) -> int:
    """The effect bits of a record, as in InstAnalyzer::AnalyzeNode.

    A ComplexPattern has effects only where it is a leaf.
    """
    if record.is_a("SDNode"):
        return _declared_effects(record) | (BITCAST if is_bitcast(record) else 0)
    if record.is_a("Intrinsic") and applied:
        return _declared_effects(record) | _intrinsic_effects(record)
    return _declared_effects(record) if record.is_a("ComplexPattern") and not applied else 0


def is_bitcast(record: Record) -> bool:
    return record.is_a("SDNode") and record.string("Opcode") == "ISD::BITCAST"


def _declared_effects(record: Record) -> int:
    return sum({_PROPERTIES.get(name, 0) for name in record.names("Properties") or ()})


def _intrinsic_effects(intrinsic: Record) -> int:
    """The effects of an intrinsic, which may do anything to memory unless its properties
    say not.
    """
    properties = intrinsic.refs("IntrProperties") or ()
    names = {item.name for item in properties}
    effects = MAY_LOAD | MAY_STORE
    if names & {"IntrNoMem", "IntrReadMem"}:
        effects &= ~MAY_STORE
    if names & {"IntrNoMem", "IntrWriteMem"}:
        effects &= ~MAY_LOAD
    narrowed = names & _NARROWED_MEMORY or any(item.has("MemLoc") for item in properties)
    if "IntrHasSideEffects" in names or (effects == MAY_LOAD | MAY_STORE and not narrowed):
        effects |= SIDE_EFFECTS
    return effects
