"""Chooses one CPU's table from a workbook's sheets or from uops.info's architectures."""

from collections.abc import Iterable, Sequence

from mddb.errors import InputError
from mddb.names import loose, some

# Maps the compilers' name for a CPU to the names that uops.info and Agner Fog use.
_OTHER_NAMES = {
    "core2": ("CON", "Merom"),
    "penryn": ("WOL", "Wolfdale"),
    "nehalem": ("NHM",),
    "westmere": ("WSM",),
    "sandybridge": ("SNB",),
    "ivybridge": ("IVB",),
    "haswell": ("HSW",),
    "broadwell": ("BDW",),
    "skylake": ("SKL",),
    "skylake-avx512": ("SKX", "SkylakeX"),
    "skx": ("SkylakeX",),
    "cascadelake": ("CLX",),
    "cannonlake": ("CNL",),
    "icelake-client": ("ICL", "IceLake"),
    "tigerlake": ("TGL",),
    "rocketlake": ("RKL",),
    "alderlake": ("ADL-P",),
    "gracemont": ("ADL-E",),
    "emeraldrapids": ("EMR",),
    "meteorlake": ("MTL-P",),
    "arrowlake": ("ARL-P",),
    "atom": ("BNL",),
    "bonnell": ("BNL", "Atom"),
    "slm": ("Silvermont",),
    "goldmont": ("GLM",),
    "goldmont-plus": ("GLP",),
    "tremont": ("TRM",),
    "knl": ("Knights Landing",),
    "athlon": ("AMD K7",),
    "amdfam10": ("K10",),
    "bdver1": ("Bulldozer",),
    "bdver2": ("Piledriver",),
    "bdver3": ("Steamroller",),
    "bdver4": ("Excavator",),
    "btver1": ("Bobcat",),
    "btver2": ("Jaguar",),
    "znver1": ("Zen1", "ZEN+"),
    "znver2": ("Zen2",),
    "znver3": ("Zen3",),
    "znver4": ("Zen4",),
    "znver5": ("Zen5",),
}


_NAMES = {loose(cpu): {loose(cpu), *map(loose, others)} for cpu, others in _OTHER_NAMES.items()}


def names_a_cpu(name: str) -> bool:
    return any(loose(name) in names for names in _NAMES.values())


class SheetChoice:
    """Chooses the sheet that the user named, or else the one that is named after the CPU."""

    def __init__(self, cpus: Sequence[str], sheet: str | None) -> None:
        self.sheet = sheet
        listed = [cpu for each in cpus for cpu in each.split(",")]
        self._asked = listed if sheet is None else [sheet]

    def wants(self, name: str) -> bool:
        """Whether a sheet's name matches ``--sheet`` or, without that, every requested CPU."""
        keys = [loose(asked) for asked in self._asked]
        return bool(keys) and all(loose(name) in _NAMES.get(key, {key}) for key in keys)

    def refusal(self, path: str, noun: str, names: Iterable[str]) -> InputError:
        asked = f" for {' and '.join(self._asked)}" if self._asked else ""
        message = f"has no one {noun}{asked}; --sheet chooses among {some(names, 60)}"
        return InputError(path, None, message)
