"""Follows the directives that change how later instructions are read."""

import re

# A directive replaces the last one of its group.
_GROUPS = {
    ".att_syntax": "dialect",
    ".intel_syntax": "dialect",
    ".arm": "mode",
    ".code": "mode",
    ".code16": "mode",
    ".code32": "mode",
    ".code64": "mode",
    ".thumb": "mode",
    ".thumb_func": "mode",
    **{name: name for name in (".arch", ".cpu", ".fpu", ".machine", ".machinemode", ".syntax")},
}
# These have a group for each of their options.
_WITH_OPTIONS = (".arch_extension", ".attribute", ".module", ".option", ".set")
_SPELLINGS = {".thumb_func": ".thumb", ".code 16": ".thumb", ".code 32": ".arm"}
_OPTION = re.compile(r"(?:no)?([\w-]*)")
_MOST_IN_FORCE = 64


class Directives:
    def __init__(self) -> None:
        self.in_force: tuple[str, ...] = ()
        self._groups: dict[str, str] = {}
        self._saved: list[dict[str, str]] = []

    def follow(self, name: str, arguments: str) -> None:
        if name not in _GROUPS and name not in _WITH_OPTIONS:
            return
        if name == ".set" and "," in arguments:  # it defines a symbol
            return
        if arguments == "push":
            self._saved.append(dict(self._groups))
        elif arguments == "pop":
            self._groups = self._saved.pop() if self._saved else self._groups
        else:
            text = name if name == ".thumb_func" else f"{name} {arguments}".strip()
            option = _OPTION.match(arguments)
            group = _GROUPS.get(name) or f"{name} {option and option[1]}"
            self._groups.pop(group, None)
            if len(self._groups) < _MOST_IN_FORCE:
                self._groups[group] = _SPELLINGS.get(text, text)
        self.in_force = tuple(self._groups.values())
