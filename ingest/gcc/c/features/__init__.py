"""Reads which features each CPU has, and which features each insn needs.

Each port defines its features differently, so each has its own reader, which returns an `Isa`.
"""

import re
from collections.abc import Callable, Sequence
from itertools import starmap

from mddb.conditions.text import c_text
from mddb.description.expr import ALWAYS, NEVER, Condition
from mddb.description.features import CpuFeatures
from mddb.description.instructions import Alternative
from mddb.description.source import Description
from mddb.ingest.gcc.c.cpus import Tune
from mddb.ingest.gcc.c.features import aarch64, arm, i386, riscv
from mddb.ingest.gcc.c.features.requirements import Enabling, Isa, Requirements
from mddb.ingest.gcc.c.sources import CSources

_READERS: dict[str, Callable[[CSources, Sequence[Tune]], Isa]] = {
    "aarch64": aarch64.read,
    "arm": arm.read,
    "i386": i386.read,
    "riscv": riscv.read,
}
# These -mtune names do not name a single CPU, so they have no list of features.
_GENERIC_TUNE = re.compile(r"generic.*|intel|x86-64")


def with_features(
    description: Description, sources: CSources, tunes: Sequence[Tune]
) -> Description:
    read = _READERS.get(sources.main.stem)
    cpus = [tune for tune in tunes if not _GENERIC_TUNE.fullmatch(tune.record.name)]
    isa = read(sources, cpus) if read and cpus else None
    if isa is None or not isa.features:
        return _with_enabling(description, lambda _: ALWAYS)
    names = {feature.name for feature in isa.features}
    places = {tune.record.name: tune.record.place for tune in cpus}
    requirement_of = Requirements(isa, sources).of
    description = _with_enabling(description, lambda condition: requirement_of(c_text(condition)))
    return description._replace(
        features=[
            each._replace(implies=tuple(name for name in each.implies if name in names))
            for each in isa.features
        ],
        cpu_features=[
            CpuFeatures(cpu, tuple(sorted(had & names)), places[cpu])
            for cpu, had in isa.cpus.items()
        ],
        instructions=[
            each._replace(requirement=requirement_of(each.condition or "1"))
            for each in description.instructions
        ],
    )


def _with_enabling(
    description: Description, requirement_of: Callable[[Condition], Condition]
) -> Description:
    """The description, with the features needed by each alternative that sets ``enabled``."""
    if all(each.name != "enabled" for each in description.attributes):
        return description
    enabling = Enabling(description.attributes)
    needs: dict[int, Condition] = {}

    def with_requirement(number: int, alternative: Alternative) -> Alternative:
        condition = enabling.condition(number, alternative.settings)
        if id(condition) not in needs:
            is_settled = condition in (ALWAYS, NEVER)
            needs[id(condition)] = condition if is_settled else requirement_of(condition)
        needed = needs[id(condition)]
        return alternative if needed == ALWAYS else alternative._replace(requirement=needed)

    instructions = [
        each._replace(alternatives=tuple(starmap(with_requirement, enumerate(each.alternatives))))
        for each in description.instructions
    ]
    return description._replace(instructions=instructions)
