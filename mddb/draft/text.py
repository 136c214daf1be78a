"""Formats a draft's reservations, units and bypasses as the text of a GCC ``.md`` file.

A `Sample` is one instruction form with its timing in the reference.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from mddb.description.place import Place
from mddb.draft.registering import NewCore
from mddb.draft.reservations import DraftReservation
from mddb.draft.samples import Sample
from mddb.draft.units import LONGEST_SHARED_HOLD, DraftUnits
from mddb.names import some
from mddb.patching.patch import Edit
from mddb.relations import group_by

_WIDTH = 79
_MOST_FORMS = 8
_MOST_PATTERNS = 3
_PLACEHOLDER_LATENCY = 1


def description(
    core: NewCore,
    reference: str,
    edits: Sequence[Edit],
    reservations: Sequence[DraftReservation],
    samples: Sequence[Sample],
    left_over: Sequence[str],
) -> str:
    """The text of the draft. ``left_over`` lists the types that no drafted reservation matches."""
    units = DraftUnits(core.tune, [each.holds for each in reservations])
    forms = [_reservation(core, each, units) for each in reservations]
    if left_over:
        untaken = [each for each in samples if each.insn.values["type"] in left_over]
        forms.append(_catch_all(core, left_over, untaken))
    heading = _heading(core, reference, edits)
    parts = [heading, *_units(core, units), *forms, *_bypasses(core, reservations)]
    return "\n\n".join(parts)


def _heading(core: NewCore, reference: str, edits: Sequence[Edit]) -> str:
    lines = [
        _comment(f"Pipeline description for {core.name}, drafted by mddb from {reference}."),
        ";;",
        _comment(f"To register the core, save this file as {core.file_name}, and then:"),
    ]
    for edit in edits:
        lines += [f";;   {edit.where}", _comment(edit.text, ";;     ")]
    return "\n".join(lines)


def _units(core: NewCore, units: DraftUnits) -> Iterator[str]:
    for members in units.automata:
        automaton = f"{members[0]}_group" if len(members) > 1 else members[0]
        lines = [f'(define_automaton "{automaton}")']
        if pool := units.relieved.get(members[0]):
            why = (
                f"The reference holds {pool} for more than {LONGEST_SHARED_HOLD} cycles.  This"
                " unit keeps that throughput and the automata small, but lets other insns pass."
            )
            lines.insert(0, _comment(why))
        yield "\n".join([*lines, _form("define_cpu_unit", ", ".join(members), automaton)])
    if units.pools:
        yield "\n".join(_form("define_reservation", *pool) for pool in units.pools.items())


def _reservation(core: NewCore, reservation: DraftReservation, units: DraftUnits) -> str:
    lines = [
        _comment(
            f"{_mnemonics(reservation.agreeing)}: {_places(x.where for x in reservation.agreeing)}."
        )
    ]
    if varying := [each for each in reservation.agreeing if len(each.stated) > 1]:
        figures = sorted({figure for each in varying for figure in each.stated})
        listed = ", ".join(f"{figure:g}" for figure in figures)
        lines.append(_comment(f"By their operands, {_mnemonics(varying)} can take {listed}."))
    if elsewhere := [each for each in reservation.agreeing if each.holds != reservation.holds]:
        lines.append(
            _comment(f"Not told apart, but on other units: {_forms(elsewhere, reservation)}.")
        )
    lines += _other_latencies(reservation.samples, reservation)
    tests = [(core.selector.name, core.tune), ("type", ",".join(reservation.types))]
    tests += [
        (x.name, f"{'!' if x.negated else ''}{','.join(x.values)}") for x in reservation.tests
    ]
    divides = any("div" in name or "sqrt" in name for name in reservation.types)
    regexp = units.regexp(reservation.name, reservation.holds, divides)
    return "\n".join(
        [*lines, _insn_reservation(core, reservation.name, reservation.latency, tests, regexp)]
    )


def _other_latencies(
    samples: Sequence[Sample], reservation: DraftReservation | None
) -> Iterator[str]:
    """Comments on the samples whose latency differs from the reservation's.

    If ``reservation`` is None, they are compared with the catch-all reservation (`_catch_all`).
    """
    for latency, alike in sorted(group_by(samples, lambda each: each.latency).items()):
        if latency != (reservation.latency if reservation else _PLACEHOLDER_LATENCY):
            yield _comment(f"Not told apart, but latency {latency}: {_forms(alike, reservation)}.")


def _forms(samples: Sequence[Sample], reservation: DraftReservation | None) -> str:
    """Comment text that lists the samples whose latency or units differ from the reservation's.

    It gives their mnemonics and GCC patterns, with source lines. If the reservation is right for
    another form of a mnemonic, the mnemonic alone would be ambiguous, so its operands are shown.
    """
    right = (x for x in reservation.agreeing if x.holds == reservation.holds) if reservation else ()
    shared, by_name = {x.mnemonic for x in right}, group_by(samples, lambda each: each.mnemonic)
    names = "; ".join(forms[0].text if name in shared else name for name, forms in by_name.items())
    patterns = some((each.insn.name for each in samples), _MOST_PATTERNS)
    timed, defined = _places(x.where for x in samples), _places(x.insn.place for x in samples)
    return f"{names} ({timed}), as in {patterns} ({defined})"


def _catch_all(core: NewCore, types: Sequence[str], samples: Sequence[Sample]) -> str:
    why = (
        "PLACEHOLDER: this latency is not from the reference.  It only gives a reservation to"
        " every insn for which mddb found no figure there."
    )
    lines = [_comment(why), _comment(f"Their types are {', '.join(types)}.")]
    lines += _other_latencies(samples, None)
    tests = [(core.selector.name, core.tune)]
    form = _insn_reservation(core, "placeholder", _PLACEHOLDER_LATENCY, tests, "nothing")
    return "\n".join([*lines, form])


def _bypasses(core: NewCore, reservations: Sequence[DraftReservation]) -> Iterator[str]:
    """The ``define_bypass`` forms. Producers with the same latency and consumers share a form."""
    rules: dict[tuple[bool, int, str], dict[str, list[Place | None]]] = {}
    for producer in reservations:
        pairs = ((consumer, x) for consumer, group in producer.bypasses.items() for x in group)
        for (latency, needs_guard), group in group_by(pairs, lambda pair: pair[1][:2]).items():
            consumers = ", ".join(f"{core.tune}_{consumer.name}" for consumer, _ in group)
            rule = rules.setdefault((needs_guard, latency, consumers), {})
            rule[f"{core.tune}_{producer.name}"] = [forward.where for _, forward in group]
    for (needs_guard, latency, consumers), producers in sorted(rules.items()):
        where = _places(place for group in producers.values() for place in group)
        # Write the lists without spaces: genattrtab misses a producer with a space next to its
        # name.
        ends = ",".join(producers), consumers.replace(" ", "")
        if needs_guard:
            form = _form(f"define_bypass {latency}", *ends, "GUARD")
            why = f"Forwarding into some operands only, which takes a guard in C: {where}."
            yield f"{_comment(why)}\n{textwrap.indent(form, ';; ')}"
        else:
            yield f"{_comment(f'Forwarding: {where}.')}\n{_form(f'define_bypass {latency}', *ends)}"


def _insn_reservation(
    core: NewCore, name: str, latency: int, tests: Sequence[tuple[str, str]], regexp: str
) -> str:
    """The text of a ``define_insn_reservation``, with its tests in nested two-operand ``and``s."""
    lines, indent = [f'(define_insn_reservation "{core.tune}_{name}" {latency}'], "  "
    for number, (attribute, values) in enumerate(tests, 1):
        opening = f'{indent}{"(and " if number < len(tests) else ""}(eq_attr "{attribute}" '
        lines.append(f"{_string(opening, values)})")
        indent += " " * len("(and ")
    lines[-1] += ")" * (len(tests) - 1)
    return "\n".join([*lines, f"{_string('  ', regexp)})"])


def _form(head: str, *strings: str) -> str:
    line = " ".join([f"({head}", *(f'"{each}"' for each in strings)]) + ")"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"({head}", *(_string("  ", each) for each in strings)]) + ")"


def _string(opening: str, text: str) -> str:
    """``opening`` followed by ``text`` in quotes, wrapped with backslash continuations."""
    lines = [f'{opening}"']
    indent = " " * len(lines[0]) if " " in text or opening.strip() else ""
    for word in re.split(r"(?<=,)(?! )|(?<=[,|+] )", text):
        if len(lines[-1] + word) > _WIDTH - len('")))') and not lines[-1].endswith('"'):
            lines.append(indent)
        lines[-1] += word
    return "\\\n".join(lines) + '"'


def _comment(text: str, opening: str = ";; ") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=opening,
        subsequent_indent=opening,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _mnemonics(samples: Iterable[Sample]) -> str:
    return some((each.mnemonic for each in samples), _MOST_FORMS)


def _places(places: Iterable[Place | None]) -> str:
    by_file = group_by(sorted(filter(None, places)), lambda place: place.file_name).items()
    return "; ".join(f"{name}:{some((str(x.line) for x in own), 6)}" for name, own in by_file)
