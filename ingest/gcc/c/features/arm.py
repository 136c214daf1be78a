"""Reads arm's features from arm-cpus.in, as parsecpu.awk does."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mddb.description.features import Feature
from mddb.description.place import Place
from mddb.ingest.gcc.c.cpus import Tune
from mddb.ingest.gcc.c.features.requirements import Isa
from mddb.ingest.gcc.c.sources import CSources

_SET_BY_OPTIONS = (
    r"TARGET_(?:GENERAL_REGS_ONLY|BIG_END|INTERWORK|FDPIC|HARD_TP|SOFT_TP)|unaligned_access"
    r"|arm_(?:abi|float_abi|(?:q_bit|ge_bits)_access|restrict_it|disable_literal_pool|fp16_format)"
)
# Matches the assignments in arm_option_reconfigure_globals that copy features into variables.
_ASSIGNMENT = r"\n +(arm_(?:arch\w*|fp16_inst))\s*=([^=;][^;]*);"


class _CpuTable:
    """The contents of arm-cpus.in.

    ``blocks[kind, name]`` holds the lines after ``begin KIND NAME``, each as a list of words.
    """

    def __init__(self, text: str, path: str) -> None:
        self.places: dict[str, Place] = {}
        self.groups: dict[str, set[str]] = {}
        self.implied_by: dict[str, set[str]] = {}
        self.blocks: dict[tuple[str, str], list[list[str]]] = {}
        block: list[list[str]] = []
        for number, line in enumerate(text.split("\n"), 1):
            match line.split():
                case ["define", "feature", name]:
                    self.places[name] = Place(path, number)
                case ["define", "fgroup", name, *members]:
                    self.groups[name] = self.bits(members)
                case ["define", "implied", name, *causes]:
                    self.places[name] = Place(path, number)
                    self.implied_by[name] = self.bits(causes)
                case ["begin", kind, name]:
                    block = self.blocks[kind, name] = []
                case words:
                    block.append(words)

    def bits(self, names: Iterable[str]) -> set[str]:
        return set().union(*(self.groups.get(name, {name}) for name in names))

    def listed(self, kind: str, name: str, *start: str) -> set[str]:
        """The features on those lines of a block that begin with the words ``start``."""
        lines = self.blocks.get((kind, name), ())
        return self.bits(
            w for line in lines if line[: len(start)] == [*start] for w in line[len(start) :]
        )

    def of_cpu(self, cpu: str, architecture: str) -> set[str]:
        arch, *options = architecture.split("+")
        had = self.listed("arch", arch, "isa")
        for option in options:
            for line in self.blocks["arch", arch]:
                if line[:2] == ["optalias", option]:
                    option = line[-1]
            had |= self.listed("arch", arch, "option", option, "add")
            had -= self.listed("arch", arch, "option", option, "remove")
        return had | self.listed("cpu", cpu, "isa")

    def may_add(self, cpu: str) -> set[str]:
        lines = self.blocks.get(("cpu", cpu), ())
        return self.bits(
            w for line in lines if line[:1] + line[2:3] == ["option", "add"] for w in line[3:]
        )


def read(sources: CSources, tunes: Sequence[Tune]) -> Isa:
    table = _CpuTable(*(sources.read("arm-cpus.in") or ("", "")))
    cpus, optional = {}, set()
    for tune in tunes:
        cpu, architecture = tune.fields["name"], tune.fields.get("arch", "")
        # Before GCC 9, a CPU may have a separate `fpu` line. Such CPUs are skipped.
        has_fpu = any(line[:1] == ["fpu"] for line in table.blocks.get(("cpu", cpu), ()))
        if ("arch", architecture.split("+")[0]) in table.blocks and not has_fpu:
            cpus[tune.record.name] = table.of_cpu(cpu, architecture)
            optional |= table.may_add(cpu) - cpus[tune.record.name]
    features = [
        Feature(name, place, _implied(name, table), optional=name in optional)
        for name, place in table.places.items()
    ]
    tests = {f"bitmap_bit_p(arm_active_target.isa,isa_bit_{name})": [name] for name in table.places}
    states = {"TARGET_ARM": "notm", "TARGET_THUMB": "thumb"}
    tests |= {test: [name] for test, name in states.items() if name in table.places}
    return Isa(features, cpus, tests, _assigned(sources), _SET_BY_OPTIONS)


def _implied(name: str, table: _CpuTable) -> tuple[str, ...]:
    return tuple(implied for implied, causes in table.implied_by.items() if name in causes)


def _assigned(sources: CSources) -> dict[str, str]:
    """Maps each feature variable, such as ``arm_arch8``, to the C expression assigned to it.

    A variable that is assigned more than once is omitted.
    """
    found = [match.groups() for match, _ in sources.search(_ASSIGNMENT, ".cc", ".c")]
    counts = Counter(name for name, _ in found)
    return {name: re.sub(r"\s+", " ", text) for name, text in found if counts[name] == 1}
