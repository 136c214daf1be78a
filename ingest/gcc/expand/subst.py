"""Applies each ``define_subst`` to the insns and expanders that use it, as gensupport.cc does."""

from collections.abc import Iterable, Sequence
from itertools import count

from mddb.description.rtx import BareWord, Rtx, Vector, map_children
from mddb.ingest.gcc.directive import Directive, join_conditions
from mddb.ingest.gcc.expand.definitions import Definition, plain_value, setting_name
from mddb.ingest.gcc.expand.iterators import APPLIED
from mddb.ingest.gcc.limits import (
    MAX_EXPANDED_TEXT,
    MAX_FORM,
    MAX_INSN_ALTERNATIVES,
    MAX_NESTING,
    MAX_PATTERN,
    MAX_SUBST_TRIALS,
)
from mddb.ingest.gcc.outline import (
    DUP_CODES,
    Outliner,
    constraint_of,
    count_alternatives,
    number_of,
    predicate_of,
    with_constraint,
)
from mddb.limits import Budget

# Each character of a rewritten pattern counts this many times against `MAX_EXPANDED_TEXT`, because
# patterns are slow to build.
_COST_OF_BUILDING = 8
_WILDCARDS = ("match_operand", "match_operator")


class _Family:
    """The substs of one name whose input patterns differ only in their operands' modes.

    A mode iterator makes dozens of such substs. The pattern is matched once, ignoring modes, and
    then the subst with the right modes is looked up.
    """

    def __init__(self, wanted: Vector) -> None:
        self._wanted = wanted
        # An upper bound on the comparisons that `matches` makes.
        self.size = len(_shape(wanted))
        self._numbers = [node.args[0] for node in _moded(wanted)]
        self._by_modes: dict[tuple[str | None, ...], list[tuple[int, Directive]]] = {}

    def add(self, order: int, subst: Directive) -> None:
        modes = tuple(node.mode for node in _moded(subst.rtx.args[1]))
        self.size += 1
        self._by_modes.setdefault(modes, []).append((order, subst))

    def matches(self, pattern: Vector) -> list[tuple[int, Directive, dict[str, Rtx]]]:
        """(order, subst, bindings) for each subst whose input matches the pattern.

        ``bindings`` maps the subst's operand numbers to the matched RTL. A ``match_dup`` in the
        pattern matches any mode.
        """
        bindings: dict[str, Rtx] = {}
        if not _all_match(pattern, self._wanted, bindings):
            return []
        required_modes = {
            index: bindings[number].mode
            for index, number in enumerate(self._numbers)
            if bindings[number].code not in DUP_CODES
        }
        fitting = [tuple(required_modes.values())]
        if len(required_modes) < len(self._numbers):
            fitting = [
                m for m in self._by_modes if all(m[n] == mode for n, mode in required_modes.items())
            ]
        return [(*subst, bindings) for modes in fitting for subst in self._by_modes.get(modes, ())]


class Substs:
    """A port's ``define_subst`` forms, indexed by name and by the shape of their input."""

    def __init__(
        self, forms: Sequence[Directive], names: Iterable[str], outliner: Outliner
    ) -> None:
        """``names``: the substs that a partial source uses, which may be absent from ``forms``."""
        self._families: dict[str, dict[tuple[object, ...], _Family]] = {name: {} for name in names}
        for order, form in enumerate(forms):
            if None not in form.rtx.args:
                name, wanted = form.rtx.args[:2]
                families = self._families.setdefault(name, {})
                families.setdefault(_shape(wanted), _Family(wanted)).add(order, form)
        self._outliner = outliner
        self._trials = Budget(MAX_SUBST_TRIALS)
        self._text = Budget(MAX_EXPANDED_TEXT)

    def apply(self, definition: Definition) -> Definition | None:
        """The definition with its substs applied. As in GCC, None if a subst does not match."""
        if not self._families or definition.pattern is None:
            return definition
        marks = {
            name: setting
            for setting in definition.settings
            if (name := setting_name(setting)) in self._families and plain_value(setting) == APPLIED
        }
        if marks:
            used = set(marks.values())
            settings = tuple(each for each in definition.settings if each not in used)
            definition = definition._replace(settings=settings)
        last_order = -1
        while marks:
            families = [family for name in marks for family in self._families[name].values()]
            self._trials.spend(sum(family.size for family in families), definition.place)
            matches = (
                match for each in families for match in each.matches(definition.pattern or ())
            )
            first = min((match for match in matches if match[0] > last_order), default=None)
            if first is None:
                return None
            last_order, subst, bindings = first
            definition = self._rewrite(definition, subst, bindings)
            del marks[subst.rtx.args[0]]
        return definition

    def _rewrite(self, old: Definition, subst: Directive, bindings: dict[str, Rtx]) -> Definition:
        _, _, condition, output = subst.rtx.args
        outline = self._outliner.outline
        old_count = count_alternatives(outline(old.pattern or (), old.place).operands, old.place)
        added = outline(output, subst.place)
        new_count = count_alternatives(added.operands, subst.place)
        if old.kind == "define_expand":
            old_count, new_count = 0, 1
        MAX_INSN_ALTERNATIVES.check(old_count * new_count, old.place)
        builder = _Builder(bindings, old_count, new_count)
        pattern, size = [], len(added.text)
        for element in output:
            for node in element.parts():
                if node.code == "match_dup" and node.args[0] in bindings:
                    copied = outline((bindings[node.args[0]],), old.place)
                    builder.taken.update(map(number_of, copied.operands))
                    size += len(copied.text)
                    MAX_PATTERN.check(size, old.place)
            pattern.append(builder.build(element))
        result = outline(tuple(pattern), old.place)
        MAX_NESTING.check(result.depth, old.place)
        MAX_FORM.check(old.size * new_count, old.place)
        self._text.spend(_COST_OF_BUILDING * len(result.text) + old.size * new_count, old.place)
        self._text.spend(len(condition), old.place)
        template = old.template
        if template and template.startswith("@") and new_count > 1:
            template = "@" + f"\n{template[1:].strip()}" * new_count
        return old._replace(
            pattern=tuple(pattern),
            condition=None if old.condition is None else join_conditions(condition, old.condition),
            template=template,
            settings=tuple(_repeated_setting(setting, new_count) for setting in old.settings),
        )


class _Builder:
    """Builds a subst's output pattern for one insn.

    The result has an alternative for each pair of an insn alternative and a subst alternative.
    """

    def __init__(self, bindings: dict[str, Rtx], old_count: int, new_count: int) -> None:
        self.taken: set[int] = set()
        self._bindings = bindings
        self._old_count = old_count
        self._new_count = new_count
        self._placed: set[str] = set()
        self._numbers = count()

    def build(self, node: Rtx) -> Rtx:
        if node.code in ("match_dup", "match_op_dup") and node.args[0] in self._bindings:
            return self._copy(self._bindings[node.args[0]])
        if node.code in _WILDCARDS:
            number = next(number for number in self._numbers if number not in self.taken)
            self.taken.add(number)
            node = node.with_arg(0, BareWord(number))
        if constraint := constraint_of(node):
            modifier, alternatives = _split_modifier(constraint)
            each = [one for one in alternatives.split(",") for _ in range(self._old_count)]
            return with_constraint(node, modifier + ",".join(each) if each else "")
        return map_children(node, self.build)

    def _copy(self, node: Rtx) -> Rtx:
        if node.code == "match_operand":
            if node.args[0] in self._placed:
                return Rtx("match_dup", None, node.args[:1], node.line)
            self._placed.add(node.args[0])
        elif node.code != "match_scratch":
            return map_children(node, self._copy)
        if self._new_count == 1 or not (constraint := constraint_of(node).strip()):
            return node
        modifier, alternatives = _split_modifier(constraint)
        return with_constraint(node, modifier + ",".join([alternatives] * self._new_count))


def _split_modifier(constraint: str) -> tuple[str, str]:
    """A constraint split into its leading ``=``, ``+`` or ``%`` and the rest."""
    constraint = constraint.lstrip()
    length = 1 if constraint.startswith(("=", "+", "%")) else 0
    return constraint[:length], constraint[length:]


def _repeated_setting(setting: Rtx, times: int) -> Rtx:
    if times > 1 and setting.code == "set_attr" and "," in setting.args[1]:
        return setting.with_arg(1, ",".join([setting.args[1]] * times))
    if times > 1 and setting.code == "set_attr_alternative":
        return setting.with_arg(1, setting.args[1] * times)
    return setting


def _all_match(nodes: Vector, wanted: Vector, bindings: dict[str, Rtx]) -> bool:
    if len(nodes) != len(wanted):
        return False
    return all(_matches(node, each, bindings) for node, each in zip(nodes, wanted, strict=True))


def _matches(node: Rtx, wanted: Rtx, bindings: dict[str, Rtx]) -> bool:
    """Whether the RTL matches, ignoring modes. Adds each operand's matched RTL to ``bindings``."""
    if wanted.code not in _WILDCARDS:
        return node.code == wanted.code and _all_match(node.children(), wanted.children(), bindings)
    if node.code == wanted.code and predicate_of(wanted) not in ("", predicate_of(node)):
        return False
    if wanted.code == "match_operator" and not _all_match(
        node.children(), wanted.args[2], bindings
    ):
        return False
    bindings[wanted.args[0]] = node
    return True


def _moded(wanted: Vector) -> list[Rtx]:
    """The nodes of a subst's input whose modes GCC compares."""
    nodes = (node for element in wanted for node in element.parts())
    return [node for node in nodes if node.code in _WILDCARDS and node.mode not in (None, "VOID")]


def _shape(wanted: Vector) -> tuple[object, ...]:
    moded = set(_moded(wanted))
    return tuple(
        (node.code, len(node.children()), node.code in _WILDCARDS and node.args[:2], node in moded)
        for element in wanted
        for node in element.parts()
    )
