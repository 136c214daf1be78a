"""Reads i386's features: the PTA_ flags of i386-isa.def, and their use in processor_alias_table."""

from collections.abc import Iterable, Sequence

from mddb.description.features import Feature
from mddb.ingest.gcc.c.cpus import Tune
from mddb.ingest.gcc.c.features.requirements import Isa
from mddb.ingest.gcc.c.program import CProgram
from mddb.ingest.gcc.c.rows import macro_rows
from mddb.ingest.gcc.c.sources import CSources
from mddb.port_c.interpreter import Interpreter
from mddb.port_c.paths import sole_result

# The features that ix86_option_override_internal enables along with each flag.
_IMPLIES = {
    "abm": ("lzcnt", "popcnt"),
    "sse": ("mmx", "prefetch_sse"),
    "sse3": ("mwait",),
    "sse4_2": ("popcnt", "crc32"),
}
_SET_BY_OPTIONS = (
    r"TARGET_(?:SSE_MATH|MIX_SSE_I387|USE_FANCY_MATH_387|X32|LP64)"
    r"|ix86_(?:tune_features|pre_reload_split|fpmath)"
)


def read(sources: CSources, tunes: Sequence[Tune]) -> Isa:
    rows = macro_rows(*(sources.read("i386-isa.def") or ("", "")), "DEF_PTA")
    flags = {cells[0].lower(): place for cells, place in rows if cells}
    # NO_80387 is a negative flag, so it is replaced by a positive feature, 80387.
    places = {name: place for name, place in flags.items() if not name.startswith("no_")}
    places |= {"80387": flags["no_80387"]} if "no_80387" in flags else {}
    program = CProgram(sources)
    listed = {
        each.record.name: _flags_in(each.fields.get("flags", ""), flags, program) for each in tunes
    }
    cpus = {
        cpu: had if "no_80387" in had else had | {"80387"}
        for cpu, had in listed.items()
        if had is not None
    }
    tests = {f"TARGET_{name.upper()}": [name] for name in places}
    if "apx_f" in places:
        parts = sources.search(r"define (TARGET_APX_\w+) \(ix86_apx_features &", ".h")
        tests |= {match[1]: ["apx_f"] for match, _ in parts}
    # A flag that no CPU lists or implies, such as RTM, is marked optional: a CPU may still have it.
    mentioned = set().union(*cpus.values(), *_IMPLIES.values())
    return Isa(
        [
            Feature(name, place, _IMPLIES.get(name, ()), optional=name not in mentioned)
            for name, place in places.items()
        ],
        cpus,
        tests,
        set_by_options=_SET_BY_OPTIONS,
    )


def _flags_in(mask: str, flags: Iterable[str], program: CProgram) -> set[str] | None:
    """The PTA_ flags that are set in a mask; None if the mask cannot be evaluated."""
    bits = {flag: 1 << number for number, flag in enumerate(flags)}
    given = {f"PTA_{flag.upper()}": bit for flag, bit in bits.items()}
    code = program.expression(mask)
    value = sole_result(lambda path: Interpreter(program.definition, path, given).value(code, {}))
    return {flag for flag, bit in bits.items() if value & bit} if isinstance(value, int) else None
