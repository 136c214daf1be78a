"""Reads a port's CPUs from its C: their -mtune names, the variables they set, their issue rates.

`mddb.targets.GccTunes` says where each port's table of names is. An issue rate is found by running
the port's hook with the CPU's variables set.
A *selector* is a constant attribute whose value selects the CPU, such as ``tune`` or ``cpu``.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from mddb.conditions.logic import all_of, negate
from mddb.description.expr import Expr
from mddb.description.instructions import Attribute, attribute_enumerator
from mddb.description.place import Place
from mddb.description.port_code import EVERY_CPU, CEnumerator, IssueRate
from mddb.description.scheduling import ProcessorAlias, TuneName
from mddb.ingest.c_tests import parse_test
from mddb.ingest.gcc.c.constants import enums_of
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.c.rows import array_rows, macro_rows, without_comments
from mddb.ingest.gcc.c.sources import CSources
from mddb.ingest.text import with_lines
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import Path, sole_result
from mddb.port_c.values import Value, enumerator
from mddb.targets import GccTuneTable, target_named

# The most macros expanded when matching a table cell to an attribute value.
_MACRO_DEPTH = 4


class Tune(NamedTuple):
    """A ``-mtune`` name.

    ``fields``: the cells of its table row, by column name.
    ``sets``: the C variables that GCC sets for this CPU, each mapped to its value as C text.
    """

    record: TuneName
    fields: Mapping[str, str]
    sets: Mapping[str, str]


class Tunes(NamedTuple):
    """A port's ``-mtune`` names. If their table's file is absent, ``missing`` is its path."""

    found: Sequence[Tune] = ()
    missing: str | None = None


class _TuneRow(NamedTuple):
    fields: dict[str, str]
    place: Place
    table: GccTuneTable


def read_tunes(sources: CSources, attributes: Sequence[Attribute]) -> Tunes:
    port = target_named(sources.main.stem).gcc_tunes
    attribute = next((each for each in attributes if each.name == port.attribute), None)
    if attribute is None:
        return Tunes()
    rows = [row for table in port.tables for row in _rows(table, sources)]
    if not rows:
        return Tunes(missing=sources.path_of(sources.main.parent / port.tables[0].files[0]))
    return Tunes(list(_resolve(rows, attribute, port.prefix, sources)))


def implied_attributes(sources: CSources, declared: Sequence[Attribute]) -> list[Attribute]:
    """A list of one made-up selector attribute, if the port tests its CPU only in C; else empty."""
    port = target_named(sources.main.stem).gcc_tunes
    if not port.attribute or not port.test or any(x.name == port.attribute for x in declared):
        return []
    rows = [row for table in port.tables for row in _rows(table, sources)]
    tests = {
        row.fields["value"].lower(): Expr("match_test", value=port.test.format_map(row.fields))
        for row in rows
    }
    cases: list[Expr] = []
    for value, selected in tests.items():
        only = all_of([selected, *(negate(test) for test in tests.values() if test != selected)])
        cases += only, Expr("const_string", value=value)
    if not cases:
        return []
    default = Expr("cond", args=(*cases, Expr("const_string", value="(none)")))
    return [Attribute(port.attribute, tuple(tests), default, True, rows[0].place)]


def read_aliases(sources: CSources) -> list[ProcessorAlias]:
    """For a port with no selector, its ``-mtune`` names as aliases of a single CPU."""
    name = sources.main.stem
    port = target_named(name).gcc_tunes
    if port.attribute:
        return []
    rows = (row for table in port.tables for row in _rows(table, sources))
    places = {row.fields["name"]: row.place for row in rows}
    return [ProcessorAlias(alias, name, place) for alias, place in places.items()]


def _rows(table: GccTuneTable, sources: CSources) -> Iterator[_TuneRow]:
    text, path = next(filter(None, map(sources.read, table.files)), ("", ""))
    for fields, place in _fields(table, text, path):
        if "name" not in fields:
            continue
        if not (table.skip and table.skip in fields.get("flags", "")):
            yield _TuneRow(fields, place, table)
        if fields["name"] == table.last:
            return


def _fields(table: GccTuneTable, text: str, path: str) -> Iterator[tuple[dict[str, str], Place]]:
    if table.columns:
        read = macro_rows if table.macro else array_rows
        for cells, place in read(text, path, table.macro or table.array or ""):
            yield dict(zip(table.columns, cells, strict=False)), place
        return
    for row, line in with_lines(re.finditer(table.row, without_comments(text), re.MULTILINE)):
        fields = row.groupdict()
        for detail in table.details:
            if match := re.search(detail, row[0], re.MULTILINE):
                fields |= match.groupdict()
        yield fields, Place(path, line)


def _resolve(
    rows: list[_TuneRow], attribute: Attribute, prefix: str, sources: CSources
) -> Iterator[Tune]:
    """A `Tune` for each name and alias in the rows, with the attribute value that it selects.

    A row with a ``like`` field uses the tuning of the row that the field names. That row's own
    ``like`` is not followed, as in arm's parsecpu.awk and in riscv_parse_tune.
    """
    values = {value.lower(): value for value in attribute.values}

    def value_of(row: _TuneRow) -> str | None:
        spelling = row.fields.get("value") or re.sub(r"[-+.]", "_", row.fields["name"])
        for _ in range(_MACRO_DEPTH):
            if value := values.get(re.sub(f"^{prefix}", "", spelling).lower()):
                return value
            macro = sources.macro(spelling)
            spelling = macro.replacement if macro else ""
        return None

    # Rows can share a name, as a riscv core and its tuning do. The first row with a "value" field
    # wins, or else the first row.
    by_name = {row.fields["name"]: row for row in reversed(rows)}
    by_name |= {row.fields["name"]: row for row in reversed(rows) if "value" in row.fields}
    seen: set[str] = set()
    for row in rows:
        model = by_name.get(row.fields.get("like", row.fields["name"]))
        if model is None or (value := value_of(model)) is None:
            continue
        sets = _sets(model) | _sets(row)
        # Strip the "!" from aliases. It only hides a valid alias from GCC's spelling hints.
        for name in (row.fields["name"], *row.fields.get("aliases", "").replace("!", "").split()):
            if name not in seen:
                seen.add(name)
                yield Tune(TuneName(name, attribute.name, value, row.place), row.fields, sets)


def _sets(row: _TuneRow) -> dict[str, str]:
    """The C value that a row gives each variable; "" if the row lacks the field."""
    sets = {}
    for variable, template in row.table.sets.items():
        try:
            sets[variable] = template.format_map(row.fields)
        except KeyError:
            sets[variable] = ""
    return sets


class SelectorVariable(NamedTuple):
    """The C variable from which a selector takes its value.

    ``variable``: the variable's name.
    ``has_attribute_type``: whether its type is the attribute's enum, such as ``enum attr_cpu``.
    ``enumerators``: if the variable is cast to the attribute's enum, the members of its own enum.
    """

    variable: str
    has_attribute_type: bool
    enumerators: list[CEnumerator]


def variable_of(attribute: Attribute, sources: CSources) -> SelectorVariable | None:
    """The C variable that an attribute's default reads, with or without a cast; else None."""
    default = attribute.default
    if not attribute.const or not attribute.values or default is None or default.op != "symbol_ref":
        return None
    text = (default.value or "").strip()
    if macro := sources.macro(text):
        text = macro.replacement
    if text.isidentifier():
        return SelectorVariable(text, f"attr_{attribute.name}" in _types(text, sources), [])
    cast = re.match(rf"[(\s]*(?:enum\s+)?attr_{re.escape(attribute.name)}\s*\)[(\s]*(\w+)", text)
    if cast is None:
        return None
    rest = text[cast.end() :]
    # Accept `x > MAX ? MAX : x` too, by which s390 maps newer processors to its last model.
    if rest.strip(") \t") and not re.fullmatch(
        rf"\s*>\s*(\w+)\s*\?\s*\1\s*:\s*{cast[1]}[\s)]*", rest
    ):
        return None
    lists = filter(None, map(enums_of(sources).in_order, _types(cast[1], sources)))
    return SelectorVariable(
        cast[1], False, [CEnumerator(attribute.name, *each) for each in next(lists, [])]
    )


def _types(variable: str, sources: CSources) -> Iterator[str]:
    """The type names in the variable's declarations, in C or in an option file."""
    declared = rf"\n(?:extern |static )?(?:enum )?(\w+)[ \t]+{variable}\b"
    for match, _ in sources.search(declared, ".h", ".opt", ".cc", ".c"):
        yield match[1]
    for option, _ in sources.search(rf"\n(.*\bVar\({variable}\).*)", ".opt"):
        for name in re.findall(r"Enum\((\w+)\)", option[1]):
            for match, _ in sources.search(rf"Name\({name}\) Type\((?:enum )?(\w+)\)", ".opt"):
                yield match[1]


_HOOK = "TARGET_SCHED_ISSUE_RATE"


def issue_rates(
    sources: CSources,
    tunes: Sequence[Tune],
    selectors: Sequence[tuple[Attribute, SelectorVariable | None]],
) -> list[IssueRate]:
    """The issue rate of each -mtune name and of each selector value, found by running the hook.

    A CPU is omitted if its rate cannot be determined. A rate common to all is listed only once.
    """
    hook = sources.hook(_HOOK)
    if hook is None:
        # Without the hook the rate is 1 (sched_init). But the hook is known to be absent only if
        # the file that defines targetm was read.
        table = sources.hook_table
        no_hook = table and not sources.find(_HOOK, "macro", own=True)
        return [IssueRate(EVERY_CPU, 1, table.place)] if table and no_hook else []
    program = CProgram(sources)
    values = [
        each
        for attribute, selector_variable in selectors
        for each in _variables(attribute, selector_variable)
    ]
    settings = [*(tune.sets for tune in tunes), *(variables for _, variables in values)]
    # Declare the enumerators, since the interpreter recognises only all-capital names by itself.
    names = {text for each in settings for text in each.values() if text[:1].isupper()}
    candidates: dict[str, Value] = {name: enumerator(name) for name in names}
    # Number each attribute's enumerators from 0, as genattr does, since a port may compare them
    # with the members of its own enum.
    for attribute, _ in selectors:
        candidates |= {
            attribute_enumerator(attribute.name, x): n for n, x in enumerate(attribute.values)
        }
    enumerators = {name: x for name, x in candidates.items() if program.definition(name) is None}
    results: dict[tuple[tuple[str, str], ...], IssueRate | None] = {}

    def run(variables: Mapping[str, str], path: Path) -> IssueRate | None:
        interpreter = Interpreter(program.definition, path, enumerators)
        for name, text in variables.items():
            interpreter.given[name] = interpreter.value(program.expression(text), {})
        result = interpreter.call(hook.name, (), {})
        if type(result) is not int:
            return None
        name, line = interpreter.origin
        written = program.written(name)
        return IssueRate(EVERY_CPU, result, written[0].place_of(line) if written else hook.place)

    def rate(cpu: str, variables: Mapping[str, str]) -> IssueRate | None:
        key = tuple(variables.items())
        if key not in results:
            results[key] = sole_result(partial(run, variables))
        return found._replace(cpu=cpu) if (found := results[key]) else None

    if always := rate(EVERY_CPU, {}):
        return [always]
    rates = {tune.record.name: rate(tune.record.name, tune.sets) for tune in tunes}
    for value, variables in values:
        if value not in rates:
            rates[value] = rate(value, variables) or _shared(value, tunes, rates)
    return [each for each in rates.values() if each]


def cpu_variables(
    tunes: Sequence[Tune], selectors: Sequence[tuple[Attribute, SelectorVariable | None]]
) -> dict[str, Mapping[str, str]]:
    """Maps each CPU (a -mtune name or a selector value) to ``{C variable: value as C text}``."""
    by_cpu: dict[str, Mapping[str, str]] = {}
    for attribute, selector_variable in reversed(selectors):
        for value, variables in _variables(attribute, selector_variable):
            first, *others = [each.sets for each in _tunes_of(value, tunes)] or [{}]
            agreed = {x: text for x, text in first.items() if all(y.get(x) == text for y in others)}
            by_cpu[value] = agreed | variables
    return by_cpu | {each.record.name: each.sets for each in tunes}


def _tunes_of(value: str, tunes: Sequence[Tune]) -> list[Tune]:
    """The -mtune name spelled like an attribute value; or else all names that select the value."""
    spelled = [each for each in tunes if _letters(each.record.name) == _letters(value)]
    return spelled or [each for each in tunes if each.record.value == value]


def _shared(
    value: str, tunes: Sequence[Tune], rates: Mapping[str, IssueRate | None]
) -> IssueRate | None:
    """The issue rate of an attribute value, if all its -mtune names have the same rate."""
    found = [rates[each.record.name] for each in _tunes_of(value, tunes)]
    if len({each and each.rate for each in found}) != 1 or found[0] is None:
        return None
    return found[0]._replace(cpu=value)


@cache
def _letters(name: str) -> str:
    return re.sub(r"[-_.]", "", name).lower()


def _variables(
    attribute: Attribute, source: SelectorVariable | None
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each value of the attribute, with the values of C variables that select it."""
    chosen = _chosen_by_tests(attribute)
    for position, value in enumerate(attribute.values):
        if source and position < len(source.enumerators):
            yield value, {source.variable: source.enumerators[position].name}
        elif source and source.has_attribute_type:
            yield value, {source.variable: attribute_enumerator(attribute.name, value)}
        else:
            yield value, chosen.get(value, {})


def _chosen_by_tests(attribute: Attribute) -> dict[str, dict[str, str]]:
    """Maps each value of an attribute to the ``{C variable: value}`` settings that select it.

    The result is empty unless the attribute's default is a ``cond`` or ``if_then_else``.
    """
    default = attribute.default
    if default is None or default.op not in ("cond", "if_then_else"):
        return {}
    failed: dict[str, str] = {}
    chosen: dict[str, dict[str, str]] = {}
    tests = [
        parse_test(test.value or "") if not test.args else None for test in default.args[:-1:2]
    ]
    for test, result in zip([*tests, None], [*default.args[1::2], default.args[-1]], strict=True):
        if result.op != "const_string":
            return {}
        variables = dict(failed)
        match test:
            case Expr("eq", args=(Expr(value=str(name), args=()), Expr(value=str(value), args=()))):
                variables[name] = value
            case Expr("c", value=str(name)) if name.isidentifier():
                variables[name], failed[name] = "1", "0"
        # If two tests select the same value, the variables' values are unknown.
        chosen[result.value or ""] = {} if result.value in chosen else variables
    return chosen
