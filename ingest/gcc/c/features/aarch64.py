"""Reads aarch64's features from its ``.def`` files of extensions, architectures and cores."""

import re
from collections.abc import Iterator, Sequence

from mddb.description.features import Feature
from mddb.ingest.gcc.c.cpus import Tune
from mddb.ingest.gcc.c.features.requirements import Isa
from mddb.ingest.gcc.c.rows import TableRow, macro_rows
from mddb.ingest.gcc.c.sources import CSources

_FLAG = re.compile(r"AARCH64_FL_(\w+)")
_SET_BY_OPTIONS = (
    r"TARGET_(?:GENERAL_REGS_ONLY|NON_STREAMING|STREAMING_COMPATIBLE|ILP32|TLS_\w+)"
    r"|aarch64_(?:track_speculation|stack_protector_guard)"
)
# Features that a CPU may have even if its row omits them, as is usual for cryptography.
_OPTIONAL = re.compile(r"crypto|(?:sve2?-)?(?:aes|sha2|sha3|sm4)")
# Flags for states of a function, such as streaming mode, that require SME.
_SME_STATES = ("SM_ON", "ZA_ON")


def read(sources: CSources, tunes: Sequence[Tune]) -> Isa:
    extensions = _rows(sources, "aarch64-option-extensions.def", r"AARCH64_OPT_\w*EXTENSION\w*")
    if not extensions:
        return Isa()
    as_masks = _FLAG.match(extensions[0].cells[1])
    features, cpus = (_from_masks if as_masks else _from_lists)(sources, extensions, tunes)
    names = {flag: feature.name for flag, feature in features.items()}
    needs = names | {state: names["SME"] for state in _SME_STATES if "SME" in names}
    return Isa(
        [
            each._replace(
                implies=tuple(names[flag] for flag in each.implies if flag in names),
                optional=bool(_OPTIONAL.fullmatch(each.name)),
            )
            for each in features.values()
        ],
        {cpu: {names[flag] for flag in flags} for cpu, flags in cpus.items() if flags <= {*names}},
        {
            test: [name]
            for flag, name in needs.items()
            for test in (f"aarch64_isa_flags&AARCH64_FL_{flag}", f"AARCH64_HAVE_ISA({flag})")
        },
        set_by_options=_SET_BY_OPTIONS,
    )


def _rows(sources: CSources, file: str, macro: str) -> list[TableRow]:
    """The rows of a ``.def`` file, without the calls that are inside macro definitions."""
    rows = macro_rows(*(sources.read(file) or ("", "")), macro)
    return [row for row in rows if len(row.cells) > 4 and row.cells[0] != "NAME"]


def _from_lists(
    sources: CSources, extensions: list[TableRow], tunes: Sequence[Tune]
) -> tuple[dict[str, Feature], dict[str, set[str]]]:
    """``({flag: feature}, {CPU: flags})`` for GCC 13 and later, whose rows list flags by name."""
    arches = _rows(sources, "aarch64-arches.def", "AARCH64_ARCH")
    rows = [(cells[0], cells[1], cells[2], place) for cells, place in extensions]
    rows += [(cells[0], cells[2], cells[4], place) for cells, place in arches]
    features = {
        flag: Feature(name, place, tuple(re.findall(r"\w+", requires)))
        for name, flag, requires, place in rows
    }
    cpus = {
        tune.record.name: {tune.fields["arch"], *re.findall(r"\w+", tune.fields["flags"])}
        for tune in tunes
        if "flags" in tune.fields
    }
    return features, cpus


def _from_masks(
    sources: CSources, extensions: list[TableRow], tunes: Sequence[Tune]
) -> tuple[dict[str, Feature], dict[str, set[str]]]:
    """``({flag: feature}, {CPU: flags})`` for GCC 12 and earlier, whose rows hold bit masks."""
    names = {cells[1].removeprefix("AARCH64_FL_"): cells[0] for cells, _ in extensions}
    features: dict[str, Feature] = {}

    def bits(mask: str, seen: set[str]) -> Iterator[str]:
        for flag in _FLAG.findall(mask):
            macro = None if flag in seen else sources.macro(f"AARCH64_FL_{flag}")
            if macro and _FLAG.search(macro.replacement):
                seen.add(flag)
                yield from bits(macro.replacement, seen)
            elif flag not in seen:
                if macro:
                    features.setdefault(flag, Feature(names.get(flag, flag.lower()), macro.place))
                yield flag

    arches = _rows(sources, "aarch64-arches.def", "AARCH64_ARCH")
    list(bits(" ".join(cell for row in (*extensions, *arches) for cell in row.cells), set()))
    masks = {tune.record.name: tune.fields.get("flags", "~") for tune in tunes}
    return features, {cpu: {*bits(mask, set())} for cpu, mask in masks.items() if "~" not in mask}
