"""Reads the selection patterns of Instructions and Pats, and the PatFrags and ComplexPatterns.

A target has up to 100,000 patterns, but only a few thousand distinct words in them. So patterns are
scanned word by word, with each word's result cached. `expand` builds a tree only on demand.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import product
from math import prod
from typing import NamedTuple

from mddb.description.instructions import Pattern
from mddb.ingest.llvm.normalise.operands import value_types
from mddb.ingest.llvm.tablegen.records import Record, Records, in_compiler_order
from mddb.ingest.llvm.tablegen.values import Dag, Value
from mddb.relations import preorder

MAX_FRAGMENT_NESTING = 100

# The bits of Mentions.effects. A pattern inherits the bits of the fragments that it uses.
MAY_LOAD = 1
MAY_STORE = 2
SIDE_EFFECTS = 4
BITCAST = 8
NEVER_MATCHES = 16  # null_frag, or a fragment with no alternative
NESTED_INSTRUCTIONS = 32  # a fragment expands to instructions

_PROPERTIES = {"SDNPMayLoad": MAY_LOAD, "SDNPMayStore": MAY_STORE, "SDNPSideEffect": SIDE_EFFECTS}
_NARROWED_MEMORY = frozenset(
    {"IntrArgMemOnly", "IntrInaccessibleMemOnly", "IntrInaccessibleMemOrArgMemOnly"}
)
_WORD = re.compile(r"(\(?[^\s()\[\],:]+)(?::[^\s()\[\],]*)?")
_VECTOR_TYPE = re.compile(r"(?:nx)?v\d")
_PARENTHESIS = re.compile(r"[()]")

Operator = tuple[str, str | None]  # its name, and the type that it is cast to


class Mentions(NamedTuple):
    """The operators, types, instructions and effects in a pattern. Instructions may repeat."""

    operators: tuple[Operator, ...] = ()
    types: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    effects: int = 0


class _Word(NamedTuple):
    """The `Mentions` of one word of a pattern.

    ``cast`` is the type, if the word is a cast. ``any_of`` is true for a vector register class with
    several types, since the value has only one of those types.
    """

    mentions: Mentions = Mentions()
    cast: str | None = None
    any_of: bool = False


class MentionScanner:
    """Finds the `Mentions` of a pattern from its text.

    It includes the types and instructions inside every fragment, but the operators only inside
    anonymous fragments. A named fragment counts as an operator itself.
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
        """The types that the words mention.

        A vector register class allows several types. If other words in the pattern name any of
        those types, only the named ones are kept.
        """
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
        # Also check the height, which is how deeply fragments nest inside this one. `_depth` does
        # not count cached fragments, since they are not scanned again.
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
    """The effect bits of an intrinsic. Without properties, it may do anything to memory."""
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


_ANONYMOUS = re.compile(r"\banonymous_[0-9]+\b")
_CODE_FIELDS = ("PredicateCode", "ImmediateCode")

MAX_DEPTH = 200
MAX_NODES = 200_000


class Selection(NamedTuple):
    """A selection pattern.

    ``record``        The Instruction or the Pat.
    ``text``          The dag that is matched, as tblgen prints it.
    ``mentions``      The `Mentions` of that dag.
    ``result``        A Pat's result dags; None for an Instruction's own pattern.
    ``instructions``  The instructions in the result, with repeats and with fragments expanded.
    """

    record: Record
    text: str
    mentions: Mentions
    result: str | None
    instructions: tuple[str, ...]


def read_selections(records: Records, scanner: MentionScanner) -> list[Selection]:
    """The selection patterns in tblgen's order, without those that mention ``null_frag``."""
    found = (*_own_patterns(records, scanner), *_pats(records, scanner))
    return [selection for selection in found if not selection.mentions.effects & NEVER_MATCHES]


def list_text(record: Record, field: str) -> str | None:
    """The printed text of a list field, without its brackets; None if the list is empty."""
    return (record.text(field) or "")[1:-1] or None


def _own_patterns(records: Records, scanner: MentionScanner) -> Iterator[Selection]:
    for record in records.derived("Instruction"):
        if text := list_text(record, "Pattern"):
            yield Selection(record, text, scanner.scan(text), None, (record.name,))


def _pats(records: Records, scanner: MentionScanner) -> Iterator[Selection]:
    for record in in_compiler_order(records.derived("Pattern")):
        text = record.text("PatternToMatch")
        result = list_text(record, "ResultInstrs")
        if text and result:
            mentions = scanner.scan(result)
            nested = mentions.effects & NESTED_INSTRUCTIONS
            selected = tuple(_expanded_result(records, record)) if nested else mentions.instructions
            yield Selection(record, text, scanner.scan(text), result, selected)


def _expanded_result(records: Records, pat: Record) -> Iterator[str]:
    for result in pat.dags("ResultInstrs") or ():
        for tree in expand(records, pat, result)[:1]:
            for node in preorder([tree], lambda node: node.children):
                if node.record and not node.leaf and node.record.is_a("Instruction"):
                    yield node.record.name


def read_patterns(
    records: Records, selections: Iterable[Selection], scanner: MentionScanner
) -> list[Pattern]:
    conditions: dict[str | None, str | None] = {}
    patterns = []
    for selection in selections:
        predicates = selection.record.text("Predicates")
        if predicates not in conditions:
            conditions[predicates] = " && ".join(predicate_names(selection.record)) or None
        patterns.append(_selection(selection, conditions[predicates]))
    patterns += (_fragment(record, scanner) for record in records.derived("PatFrags"))
    patterns += map(_complex, records.derived("ComplexPattern"))
    spelled = cache(partial(_spelled_out, records))
    return [
        each._replace(text=_ANONYMOUS.sub(lambda name: spelled(name[0]), each.text))
        if "anonymous_" in each.text
        else each
        for each in patterns
    ]


def _spelled_out(records: Records, name: str) -> str:
    """Source-like text for an anonymous PatFrags, SDNode or ComplexPattern, one level deep."""
    record = records.get(name)
    if record and record.is_a("PatFrags"):
        code = ", [{...}]" if any((record.string(f) or "").strip() for f in _CODE_FIELDS) else ""
        return f"PatFrags<{record.text('Operands')}, {record.text('Fragments')}{code}>"
    if record and record.is_a("SDNode"):
        return f"SDNode<{record.text('Opcode')}>"
    return _complex(record).text if record and record.is_a("ComplexPattern") else name


def predicate_names(record: Record) -> tuple[str, ...]:
    """The names of a record's ``Predicates``. An anonymous predicate gives its C++ instead."""
    return tuple(
        (predicate.anonymous and predicate.string("CondString")) or predicate.name
        for predicate in record.refs("Predicates") or ()
    )


def _selection(selection: Selection, condition: str | None) -> Pattern:
    record = selection.record
    is_own_pattern = selection.result is None
    return Pattern(
        kind="instruction" if is_own_pattern else "pat",
        name=record.name if is_own_pattern else _name(record),
        text=selection.text,
        place=record.place,
        result=selection.result,
        condition=condition,
        operators=selection.mentions.operators,
        types=selection.mentions.types,
        instructions=tuple(dict.fromkeys(selection.instructions)),
    )


def _fragment(record: Record, scanner: MentionScanner) -> Pattern:
    text = list_text(record, "Fragments") or ""
    mentions = scanner.scan(text)
    return Pattern(
        kind="fragment",
        name=_name(record),
        text=text,
        place=record.place,
        operators=mentions.operators,
        types=mentions.types,
        instructions=tuple(dict.fromkeys(mentions.instructions)),
    )


def _complex(record: Record) -> Pattern:
    """A ComplexPattern as a `Pattern`. Its RootNodes become the pattern's operators."""
    fields = ("Ty", "NumOperands", "SelectFunc", "RootNodes", "Properties")
    arguments = ", ".join(record.text(field) or "?" for field in fields)
    return Pattern(
        kind="complex",
        name=_name(record),
        text=f"ComplexPattern<{arguments}>",
        place=record.place,
        operators=tuple((root, None) for root in dict.fromkeys(record.names("RootNodes") or ())),
        types=value_types(record),
    )


def _name(record: Record) -> str | None:
    return None if record.anonymous else record.name


class PatternNode(NamedTuple):
    """A node of a pattern tree: an operator with its operands, or a leaf.

    ``record``     The operator or leaf; None for an integer or ``?``.
    ``name``       The node's ``$name``.
    ``type``       The type that the node is cast to.
    ``value``      The value of an integer leaf.
    ``fragments``  The fragments that expanded to this node, outermost first. Only their predicates
                   distinguish a plain load from an extending load.
    """

    record: Record | None
    children: tuple[PatternNode, ...] = ()
    leaf: bool = False
    name: str | None = None
    type: str | None = None
    value: int | None = None
    fragments: tuple[Record, ...] = ()


def source_of(record: Record) -> Value:
    """The dag that a Pat or an Instruction matches. For ``(set $rd, X)``, that is ``X``."""
    if not record.is_a("Instruction"):
        return record.dag("PatternToMatch")
    trees = record.dags("Pattern")
    if not trees:
        return None
    return trees[0].args[-1] if trees[0].operator == "set" and trees[0].args else trees[0]


def destination_of(instruction: Record) -> Value:
    """The ``$rd`` of an Instruction's pattern ``(set $rd, ...)``; None without a ``set``."""
    trees = instruction.dags("Pattern")
    return trees[0].args[0] if trees and trees[0].operator == "set" and trees[0].args else None


def expand(records: Records, owner: Record, pattern: Value) -> list[PatternNode]:
    """The trees that a pattern expands to: one for each choice of PatFrags alternatives.

    Casts are folded in and fragments inlined, as by ParseTreePattern and InlinePatternFragments.
    Errors are reported at the record ``owner``.
    """
    return [node for node, _ in _Expansion(records, owner).trees(pattern, None, {}, 0)]


# A tree and its number of nodes, counting a shared argument each time that it occurs.
_Sized = tuple[PatternNode, int]


class _Expansion:
    """Expands the fragments of one pattern, within a limit on the work."""

    def __init__(self, records: Records, owner: Record) -> None:
        self._records = records
        self._owner = owner
        self._work = 0

    def trees(
        self, value: Value, name: str | None, bound: Mapping[str | None, list[_Sized]], depth: int
    ) -> list[_Sized]:
        if depth > MAX_DEPTH:
            raise self._owner.error(f"its fragments nest deeper than the limit of {MAX_DEPTH}")
        self._spend(1)
        if isinstance(value, str) and self._takes_operands(value):
            value = Dag(value, (), ())
        if not isinstance(value, Dag):
            if name and name in bound and value in ("node", None):
                return bound[name]
            return [(self._leaf(value, name), 1)]
        operands = []
        for arg, arg_name in zip(value.args, value.names, strict=True):
            operands.append(self.trees(arg, arg_name, bound, depth + 1))
        trees = self._apply(value.operator, operands, depth)
        name = value.label or name
        return [(node._replace(name=name), size) for node, size in trees] if name else trees

    def _apply(self, operator: str, operands: list[list[_Sized]], depth: int) -> list[_Sized]:
        if operator.startswith("[") or self._records[operator].is_a("ValueType"):
            if len(operands) != 1:
                raise self._owner.error(f"the cast to {operator} takes one operand")
            self._spend(len(operands[0]))
            return [(node._replace(type=operator), size) for node, size in operands[0]]
        record = self._records[operator]
        if record.is_a("PatFrags"):
            return self._inline(record, operands, depth)
        self._spend(prod(map(len, operands)))
        trees = []
        for choice in product(*operands):
            size = 1 + sum(size for _, size in choice)
            self._spend(size)
            trees.append((PatternNode(record, tuple(node for node, _ in choice)), size))
        return trees

    def _inline(self, fragment: Record, operands: list[list[_Sized]], depth: int) -> list[_Sized]:
        formals = fragment.dag("Operands")
        names = formals.names if formals else ()
        if len(names) != len(operands):
            raise self._owner.error(f"the fragment {fragment.name} takes {len(names)} operands")
        bound = dict(zip(names, operands, strict=True))
        trees = []
        for body in fragment.dags("Fragments") or ():
            for node, size in self.trees(body, None, bound, depth + 1):
                self._spend(1)
                trees.append((node._replace(fragments=(fragment, *node.fragments)), size))
        return trees

    def _takes_operands(self, name: str) -> bool:
        record = self._records[name]
        return record.is_a("SDNode") or record.is_a("PatFrags")

    def _leaf(self, value: Value, name: str | None) -> PatternNode:
        record = self._records[value] if isinstance(value, str) else None
        return PatternNode(
            record, leaf=True, name=name, value=value if isinstance(value, int) else None
        )

    def _spend(self, nodes: int) -> None:
        self._work += nodes
        if self._work > MAX_NODES:
            raise self._owner.error(f"its pattern expands past the limit of {MAX_NODES} nodes")
