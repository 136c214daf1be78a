"""Flattens records into a list in which each distinct value stands once. unpack.js undoes it."""

from collections.abc import Sequence
from dataclasses import is_dataclass

_LIST = -1


def pack(root: object) -> dict[str, object]:
    """The last of ``values`` is the root.

    A scalar stands for itself. A list holds its layout's number, or -1 for a sequence, and then the
    places of its parts, which all come before it.
    """
    packer = _Packer()
    packer.place(root)
    return {"layouts": list(packer.layouts), "values": [value for _, value in packer.places]}


class _Packer:
    def __init__(self) -> None:
        self.layouts: dict[tuple[str, ...], int] = {}
        # The type keeps True apart from 1.
        self.places: dict[tuple[type, object], int] = {}
        self._seen: dict[int, int] = {}

    def place(self, value: object) -> int:
        if id(value) not in self._seen:
            flat = self._flat(value)
            self._seen[id(value)] = self.places.setdefault((type(flat), flat), len(self.places))
        return self._seen[id(value)]

    def _flat(self, value: object) -> object:
        if is_dataclass(value):
            return self._layout(tuple(vars(value))), *map(self.place, vars(value).values())
        if isinstance(value, Sequence) and not isinstance(value, str):
            return self._layout(getattr(value, "_fields", None)), *map(self.place, value)
        return value

    def _layout(self, fields: tuple[str, ...] | None) -> int:
        return _LIST if fields is None else self.layouts.setdefault(fields, len(self.layouts))
