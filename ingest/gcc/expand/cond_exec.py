"""Makes the predicated copies of insns for ``define_cond_exec``, as gensupport.cc does."""

import re
from collections.abc import Iterator, Sequence

from mddb.description.rtx import BareWord, Rtx, Vector, as_one, map_children
from mddb.errors import InputError
from mddb.ingest.gcc.diagnostics import Diagnostics
from mddb.ingest.gcc.directive import (
    Directive,
    comma_list,
    is_integer,
    join_conditions,
    template_lines,
)
from mddb.ingest.gcc.expand.definitions import Definition, plain_value, setting_name
from mddb.ingest.gcc.expand.expansion import yes_no_attribute
from mddb.ingest.gcc.limits import MAX_EXPANDED_TEXT, MAX_FORMS
from mddb.ingest.gcc.outline import (
    OPERAND_CODES,
    Outliner,
    constraint_of,
    count_alternatives,
    number_of,
    with_constraint,
)
from mddb.limits import Budget

_OPERAND_ESCAPE = re.compile(r"(%[A-Za-z]?)([0-9])")
_RENAMED = {"predicable": "ce_enabled", "enabled": "nonce_enabled"}


def predicate_insns(
    cond_execs: Sequence[Directive],
    insns: Sequence[Definition],
    attributes: list[Directive],
    outliner: Outliner,
    diagnostics: Diagnostics,
) -> list[Definition]:
    """The predicated copies of the insns.

    ``attributes`` is changed in place. It may gain ``ce_enabled`` and ``nonce_enabled``, which
    serve to disable a predicated copy's non-predicable alternatives.
    """
    cond_execs = [form for form in cond_execs if not form.truncated]
    if not cond_execs:
        return []
    declaration = next((form for form in attributes if form.rtx.args[0] == "predicable"), None)
    if declaration is None or declaration.truncated:
        diagnostics.undeclared(cond_execs[0].place, "attribute", "predicable")
        return []
    predicable = list(_predicable(insns, declaration))
    _check_size(cond_execs, predicable, outliner)
    copies = [_predicated(insn, form, outliner) for form in cond_execs for insn in predicable]
    if any(setting_name(each) == "ce_enabled" for copy in copies for each in copy.settings):
        for index, form in enumerate(attributes):
            if form.rtx.args[0] == "enabled" and not form.truncated:
                default = _if_yes("ce_enabled", form.rtx.args[2])
                attributes[index] = form._replace(rtx=form.rtx.with_arg(2, default))
        place = cond_execs[0].place
        attributes += [yes_no_attribute(name, "yes", place) for name in _RENAMED.values()]
    return copies


def _check_size(
    cond_execs: Sequence[Directive], insns: list[Definition], outliner: Outliner
) -> None:
    copies, text = Budget(MAX_FORMS), Budget(MAX_EXPANDED_TEXT)
    outlines = [outliner.outline(insn.pattern or (), insn.place) for insn in insns]
    size = sum(len(outline.text) for outline in outlines) + sum(insn.size for insn in insns)
    lines = sum(1 + (insn.template or "").count("\n") for insn in insns)
    for form in cond_execs:
        copies.spend(len(insns), form.place)
        # The define_cond_exec's template is prefixed to each line of an insn's template.
        text.spend(size + form.size * (lines + len(insns)), form.place)


def _predicable(insns: Sequence[Definition], declaration: Directive) -> Iterator[Definition]:
    """The predicable insns. As in GCC, this includes any that sets `predicable` per alternative."""
    _, listed, default = declaration.rtx.args
    values = comma_list(listed)
    if len(values) != 2 or default.code != "const_string":
        raise InputError.at(
            declaration.place, "`predicable` needs two values and a constant default"
        )
    for insn in insns:
        settings = [setting for setting in insn.settings if setting_name(setting) == "predicable"]
        value = plain_value(settings[-1]) if settings else default.args[0]
        if value is None:
            raise InputError.at(insn.place, "`predicable` must be set to a constant")
        if not insn.truncated and ("," in value or value == values[1]):
            yield insn


def _predicated(insn: Definition, cond_exec: Directive, outliner: Outliner) -> Definition:
    tests, condition, prefix, extra_settings = cond_exec.rtx.args
    if len(tests) != 1:
        raise InputError.at(cond_exec.place, "`define_cond_exec` takes a single test")
    assert insn.pattern is not None
    operands = outliner.outline(insn.pattern, insn.place).operands
    shift = max(map(number_of, operands), default=-1) + 1
    test = _shifted(tests[0], shift, count_alternatives(operands, insn.place))

    def under_test(body: Rtx) -> Rtx:
        return Rtx("cond_exec", None, (test, body), body.line)

    split = insn.split
    if split and split.pattern and split.replacement:
        split = split._replace(
            pattern=(under_test(as_one(split.pattern)),),
            replacement=tuple(map(under_test, split.replacement)),
        )
    prefix = _OPERAND_ESCAPE.sub(lambda escape: f"{escape[1]}{int(escape[2]) + shift}", prefix)
    if cond_exec.path != insn.place.path:  # a setting's line must be in the insn's file
        extra_settings = tuple(_moved(each, insn.place.line) for each in extra_settings)
    return insn._replace(
        name=f"*p {insn.name}",
        pattern=(under_test(as_one(insn.pattern)),),
        condition=join_conditions(condition, insn.condition or ""),
        template=_prefixed(insn.template or "", prefix),
        settings=_settings(insn.settings + extra_settings),
        split=split,
    )


def _moved(node: Rtx, line: int) -> Rtx:
    """A copy of the RTL in which every node has this line number."""
    moved = map_children(node, lambda child: _moved(child, line))
    return Rtx(node.code, node.mode, moved.args, line)


def _shifted(node: Rtx, shift: int, alternatives: int) -> Rtx:
    """The test of a ``define_cond_exec``, with its operands numbered after the insn's."""
    if node.code == "match_operand" and (constraint := constraint_of(node)):
        node = with_constraint(node, ",".join([constraint] * alternatives))
    if (node.code in OPERAND_CODES or node.code == "match_dup") and is_integer(node.args[0]):
        node = node.with_arg(0, BareWord(number_of(node) + shift))
    return map_children(node, lambda child: _shifted(child, shift, alternatives))


def _prefixed(template: str, prefix: str) -> str:
    """The template with the predicate prefixed to each line. A C template is returned unchanged."""
    if not prefix or template.startswith("*"):
        return template
    if not template.startswith("@"):
        return f"{prefix} {template}"
    lines = template_lines(template)
    return "\n".join(["@", *(line if line[0] in "#*" else f"{prefix} {line}" for line in lines)])


def _settings(settings: Vector) -> Vector:
    """The attribute settings of a predicated copy.

    An alternative of the copy is enabled only if the original is both enabled and predicable.
    """
    names = set(map(setting_name, settings))
    if "predicable" not in names:
        return settings
    renamed = tuple(map(_renamed, settings))
    if "enabled" not in names:
        return renamed
    line = next(each.line for each in settings if setting_name(each) == "enabled")
    was_enabled = _if_yes("nonce_enabled", Rtx("const_string", None, ("yes",), line))
    enabled = Rtx("attr", None, ("enabled",), line)
    return (*renamed, Rtx("set", None, (enabled, _if_yes("ce_enabled", was_enabled)), line))


def _renamed(setting: Rtx) -> Rtx:
    name = _RENAMED.get(setting_name(setting) or "")
    if name is None:
        return setting
    return setting.with_arg(0, setting.args[0].with_arg(0, name) if setting.code == "set" else name)


def _if_yes(attribute: str, value: Rtx) -> Rtx:
    test = Rtx("eq_attr", None, (attribute, "yes"), value.line)
    otherwise = Rtx("const_string", None, ("no",), value.line)
    return Rtx("if_then_else", None, (test, value, otherwise), value.line)
