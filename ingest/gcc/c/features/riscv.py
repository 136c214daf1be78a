"""Reads riscv's features: the extensions in each core's ISA string, and their TARGET_ macros."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mddb.description.features import Feature
from mddb.ingest.gcc.c.cpus import Tune
from mddb.ingest.gcc.c.features.requirements import Isa
from mddb.ingest.gcc.c.rows import TableRow, array_rows, macro_rows
from mddb.ingest.gcc.c.sources import CSources

_COMMON = "../../common/config/riscv/riscv-common"
_VERSION = r"(?:\d+(?:p\d+)?)?"
_ISA_STRING = re.compile(rf"rv(32|64)((?:[a-rt-wy]{_VERSION})+)(\w*)")
_GENERAL = ("i", "m", "a", "f", "d", "zicsr", "zifencei")
# riscv_option_override's defaults for -mdiv and -mfdiv.
_MEANINGS = {"TARGET_DIV": "TARGET_MUL", "TARGET_FDIV": "TARGET_HARD_FLOAT || TARGET_ZFINX"}
_SET_BY_OPTIONS = r"TARGET_(?:EXPLICIT_RELOCS|STRICT_ALIGN|SAVE_RESTORE|TLSDESC)"


def read(sources: CSources, tunes: Sequence[Tune]) -> Isa:
    common = sources.read(f"{_COMMON}.cc") or sources.read(f"{_COMMON}.c")
    if common is None:
        return Isa()
    features: dict[str, Feature] = {}
    tests: defaultdict[str, list[str]] = defaultdict(list)
    optional: set[str] = set()
    # From GCC 16 on, each extension has one row in riscv-ext.def.
    for cells, place in _extensions(sources):
        name, implied = cells[0], cells[5]
        optional.update(re.findall(r'"(\w+)"\s*,\s*\[\]', implied))
        features[name] = Feature(name, place, _unconditional(implied))
        tests[f"TARGET_{cells[1]}"].append(name)
        if "EXT_FLAG_MACRO" in cells[-1]:
            optional.add(name)
    for cells, place in _flag_rows(*common):
        features.setdefault(cells[0], Feature(cells[0], place))
        for mask in re.findall(r"MASK_(\w+)", cells[-1]):
            tests[f"TARGET_{mask}"].append(cells[0])
    for cells, place in array_rows(*common, "riscv_implied_info"):
        feature = features.setdefault(cells[0], Feature(cells[0], place))
        if len(cells) == 2:
            features[feature.name] = feature._replace(implies=(*feature.implies, cells[1]))
        else:
            optional.update(cells[1:2])
    # Mark a group extension, such as zk, as optional: a CPU may have it without listing it, since
    # GCC enables it when all of its members are enabled.
    optional.update(cells[0] for cells, _ in array_rows(*common, "riscv_combine_info"))
    if not tests:
        return Isa()
    features["64bit"] = Feature("64bit", tunes[0].record.place)
    tests["TARGET_64BIT"] = ["64bit"]
    cpus = {each.record.name: _parse(each.fields.get("arch", ""), features) for each in tunes}
    return Isa(
        [each._replace(optional=each.name in optional) for each in features.values()],
        {cpu: had for cpu, had in cpus.items() if had},
        tests,
        _MEANINGS,
        _SET_BY_OPTIONS,
        fixed=["64bit"],
    )


def _extensions(sources: CSources) -> Iterator[TableRow]:
    text, path = sources.read("riscv-ext.def") or ("", "")
    vendors = map(sources.read, re.findall(r'(?m)^#include "([\w-]+\.def)"', text))
    for file in ((text, path), *filter(None, vendors)):
        yield from (row for row in macro_rows(*file, "DEFINE_RISCV_EXT") if len(row.cells) > 5)


def _unconditional(implied: str) -> tuple[str, ...]:
    """The unconditionally implied extensions: ``a`` but not ``b`` in ``({"a", {"b", TEST}})``."""
    names, depth = [], 0
    for token in re.findall(r'[{}]|"\w+"', implied):
        if token == "{":
            depth += 1
        elif token == "}":
            depth -= 1
        elif depth == 1:
            names.append(token.strip('"'))
    return tuple(names)


def _flag_rows(text: str, path: str) -> Iterator[TableRow]:
    yield from array_rows(text, path, "riscv_ext_flag_table")
    yield from macro_rows(text, path, r"[ \t]+RISCV_EXT_FLAG_ENTRY")


def _parse(isa: str, features: dict[str, Feature]) -> set[str]:
    """The extensions in an ISA string such as ``rv64gc``; empty if the text is malformed."""
    match = _ISA_STRING.fullmatch(isa)
    if match is None:
        return set()
    had = {*re.findall(rf"([a-z]){_VERSION}", match[2])}
    for name in filter(None, match[3].split("_")):
        had.add(name if name in features else re.sub(rf"{_VERSION}$", "", name))
    return had.union(_GENERAL if "g" in had else (), ["64bit"] if match[1] == "64" else ())
