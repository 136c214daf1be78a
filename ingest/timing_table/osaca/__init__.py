"""Reads a machine file of OSACA, the Open Source Architecture Code Analyzer.

The file lists *forms*: mnemonics with kinds of operand. Each form becomes a table entry with
*spellings*, which are example lines of assembly that match the form.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mddb.description.place import Place
from mddb.description.timing_table import Expected, Spellings, TableEntry, TimingTable
from mddb.errors import InputError
from mddb.ingest.timing_table.cells import ENTRIES, CellError, check_count, figure, passed_over
from mddb.ingest.timing_table.osaca import aarch64, x86
from mddb.ingest.timing_table.osaca.forms import OsacaForm, OsacaOperand, operands_of
from mddb.ingest.timing_table.yaml_tree import YamlNode, documents
from mddb.limits import Budget, Limit
from mddb.names import some

_ISAS = {"aarch64": aarch64, "x86": x86}
_READ = ("name", "operands", "latency", "throughput")
_FIRST_FORM = re.compile(r"^instruction_forms:.*\n(?:[ \t]*+(?:#.*)?\n)*+( *- )", re.MULTILINE)
_ALIKE = Limit(200, "forms with this mnemonic and as many operands")


class _Listed(NamedTuple):
    """A form and its figures. A form with several mnemonics gives one `_Listed` for each."""

    line: int
    form: OsacaForm
    latency: Expected | None
    throughput: Expected | None


def read_osaca(text: str, path: str) -> TimingTable:
    if first := _FIRST_FORM.search(text):
        check_count(re.compile(f"^{first[1]}", re.MULTILINE).finditer(text, first.start()), path)
    machine = next(documents(text, path), YamlNode(path, 1, None))
    name = machine.get("isa").text
    isa = _ISAS.get(name.lower())
    if isa is None:
        raise InputError(path, machine.get("isa").line, f"isa must be AArch64 or x86, not '{name}'")
    forms = machine.get("instruction_forms")
    listed = list(_listed(forms))
    latencies = {each.form: each.latency for each in reversed(listed)}
    entries = []
    shadowed_lines = []
    before: dict[tuple[str, int], list[OsacaForm]] = defaultdict(list)
    for line, form, latency, throughput in listed:
        earlier = before[form.mnemonic, len(form.operands)]
        spellings = partial(
            _unshadowed_spellings, isa.spellings_of, form, [*filter(form.overlaps, earlier)]
        )
        if any(each.covers(form) for each in earlier) or (earlier and not any(spellings())):
            shadowed_lines.append(str(line))
            continue
        earlier.append(form)
        _ALIKE.check(len(earlier), Place(path, line))
        if not isa.has_result(form):
            latency = None
        elif latency and isa is x86 and (at := x86.loaded_operand(form)) is not None:
            latency = _with_load(form, at, latency, latencies, machine.get("load_latency"))
        elif latency:  # OSACA measures latency on a dependent chain of copies
            latency = latency._replace(chained=True)
        # In OSACA a throughput of 0 means that no port is needed, so it is not compared.
        figures = filter(None, [latency, throughput if throughput and throughput.high else None])
        entries.append(TableEntry(line, str(form), tuple(figures), spellings=spellings))
    without_figures = sum(not entry.figures for entry in entries)
    notes = passed_over(without_figures, "form", "with no figure to compare")
    why = f"whose lines an earlier form matches, which OSACA takes: {some(shadowed_lines)}"
    notes += passed_over(len(shadowed_lines), "form", why)
    unread = dict.fromkeys(key for node in forms.items for key in node.fields if key not in _READ)
    entries = [entry for entry in entries if entry.figures]
    return TimingTable(path, entries, notes, unread_columns=tuple(unread))


def _unshadowed_spellings(
    spellings_of: Callable[[OsacaForm], Spellings], form: OsacaForm, earlier: Sequence[OsacaForm]
) -> Spellings:
    """A form's spellings, without the lines that OSACA would match to an earlier form."""
    taken = {line for other in earlier for lines in spellings_of(other) for line in lines}
    for lines in spellings_of(form):
        if left := tuple(line for line in lines if line not in taken):
            yield left


def _listed(forms: YamlNode) -> Iterator[_Listed]:
    budget = Budget(ENTRIES)
    for node in forms.items:
        named, operands = node.get("name"), operands_of(node.get("operands"))
        names = named.items if isinstance(named.value, list) else [named]
        budget.spend(len(names), node.place)
        latency, throughput = _figure(node, "latency"), _figure(node, "throughput")
        for name in names:
            if mnemonic := name.text.strip().lower()[:100]:
                yield _Listed(node.line, OsacaForm(mnemonic, operands), latency, throughput)
            else:
                yield _Listed(node.line, OsacaForm("", ()), None, None)


def _figure(mapping: YamlNode, key: str) -> Expected | None:
    node = mapping.get(key)
    try:
        return figure(node.text, "throughput" if key == "throughput" else "latency")
    except CellError as error:
        raise node.error(f"the {key} '{node.text[:40]}' {error}") from None


def _with_load(
    form: OsacaForm,
    at: int,
    latency: Expected,
    latencies: Mapping[OsacaForm, Expected | None],
    load_latency: YamlNode,
) -> Expected:
    """A form's latency including the load of operand ``at``, which is how compilers count it.

    Some of OSACA's latencies include the load already; those copied from uops.info do not.
    ``load_latency`` is added if the form is faster than a load alone, or no slower than its
    register form. OSACA itself adds ``load_latency`` for memory forms that its file does not list.
    """
    registers = [each for each in reversed(form.operands) if each.kind == "register"]
    load = _figure(load_latency, registers[0].name.rstrip("0123456789") if registers else "gpr")
    register_forms = (
        form._replace(operands=(*form.operands[:at], each, *form.operands[at + 1 :]))
        for each in (*registers, OsacaOperand("register", "gpr"), OsacaOperand("register", "xmm"))
    )
    register_latency = next(filter(None, map(latencies.get, register_forms)), None)
    if load is None or (
        latency.high >= load.low and not (register_latency and latency.low <= register_latency.high)
    ):
        return latency
    cycles = load.values[0]
    return Expected(
        "latency",
        tuple(value + cycles for value in latency.values),
        latency.low + cycles,
        latency.high + cycles,
        remark=f"{latency.values[0]:g} + {cycles:g} for the load",
    )
